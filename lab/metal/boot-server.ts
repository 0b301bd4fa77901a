import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { Fabric } from "../nodes";

const host = "boot.lab.test";

/** Where `serveBootFiles` answers. */
export const bootUrl = `http://${host}`;

/**
 * Serves a cluster's boot files to anyone who asks, from a JSON file that maps their names to their contents.
 * A name that is not there yet gets a 503, which Ignition waits out.
 */
export async function serveBootFiles(fabric: Fabric, file: string): Promise<void> {
  await fabric.serve({ names: [host], tls: false }, (request, response) => {
    const files: Record<string, string> = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
    const content = files[path.posix.relative("/", request.url!)];
    response.writeHead(content === undefined ? 503 : 200).end(content);
  });
}
