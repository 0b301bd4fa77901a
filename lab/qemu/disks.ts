import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { Fabric } from "../nodes";

/** Makes a raw image full of zeros, which is removed with the fabric, and returns its path. */
export function blankDisk(fabric: Fabric, name: string, megabytes: number): string {
  const file = path.join(fabric.sandbox.folder, "disks", `${name}.img`);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, "", { flag: "wx" });
  truncateSync(file, megabytes * 2 ** 20);
  return file;
}

/** A hash of every byte of an image. */
export async function diskDigest(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file, { highWaterMark: 2 ** 20 }), hash);
  return hash.digest("hex");
}
