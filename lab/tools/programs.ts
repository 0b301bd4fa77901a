import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";

/** Where system programs live. An ordinary user's PATH often lacks the `sbin` folders. */
export const systemFolders: string[] = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** The full path of a program on PATH or in one of the other folders. */
export function findProgram(name: string, otherFolders = systemFolders): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter).filter(Boolean), ...otherFolders];
  return folders.map((folder) => path.resolve(folder, name)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
