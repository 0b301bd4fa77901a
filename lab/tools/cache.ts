import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { createHash } from "node:crypto";
import execa from "execa";

/** Receives one line of progress at a time. */
export type Progress = (line: string) => void;

/** The top of the repository. */
export const repositoryRoot: string = path.resolve(__dirname, "../..");

/** A path in the lab's cache, which every clone shares and which may be deleted whenever no lab is running. */
export function cachePath(...parts: string[]): string {
  const userCache = process.env.XDG_CACHE_HOME || path.join(homedir(), ".cache");
  return path.resolve(process.env.LOKOMOTIVE_LAB_CACHE || path.join(userCache, "pulumi-lokomotive"), ...parts);
}

/** Runs `work` while no other process holds the lock of that name. The kernel frees it if this process dies. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  mkdirSync(cachePath("locks"), { recursive: true });
  const descriptor = openSync(cachePath("locks", name), "w");
  try {
    // The lock belongs to the open file, so it outlasts the `flock` that takes it.
    await execa("flock", ["0"], { stdin: descriptor });
    return await work();
  } finally {
    closeSync(descriptor);
  }
}

/**
 * A folder in the cache, built at most once for each `recipe` (any JSON that decides its content).
 * `build` is given a path that does not exist yet. It builds in place, since conda's folders cannot be moved;
 * what an interrupted build left is removed first.
 */
export async function cachedFolder(
  name: string,
  recipe: unknown,
  build: (folder: string) => Promise<void>,
): Promise<string> {
  const key = `${name}-${createHash("sha256").update(JSON.stringify(recipe)).digest("hex").slice(0, 10)}`;
  const folder = cachePath(key);
  const marker = cachePath(`${key}.complete`);
  const isComplete = (): boolean => existsSync(marker) && existsSync(folder);
  if (isComplete()) return folder;
  await withLock(key, async () => {
    if (isComplete()) return;
    rmSync(marker, { force: true });
    rmSync(folder, { recursive: true, force: true });
    await build(folder);
    writeFileSync(marker, JSON.stringify(recipe));
  });
  return folder;
}
