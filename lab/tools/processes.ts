import { readdirSync, readFileSync } from "node:fs";

/**
 * Prefixes a command so that it dies with this process, and runs in the given network namespace if there is one.
 * Both wrappers `exec`, so the child's id is the command's own.
 */
export function ownedCommand(command: string[], networkNamespace?: string): [file: string, args: string[]] {
  const [file, ...args] = [
    ...(networkNamespace ? ["nsenter", `--net=${networkNamespace}`] : []),
    ...["setpriv", "--pdeathsig", "KILL"],
    ...command,
  ];
  return [file, args];
}

/** Kills a child and all that descends from it, whatever process groups they have moved to. */
export function killTree(pid: number): void {
  const parents = readParents();
  const tree = [pid];
  for (const member of tree) {
    for (const [child, parent] of parents) if (parent === member) tree.push(child);
  }
  for (const member of tree) ignoreVanished(() => process.kill(member, "SIGKILL"));
}

function readParents(): Map<number, number> {
  const parents = new Map<number, number>();
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    ignoreVanished(() => {
      const parent = /^PPid:\s*(\d+)$/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
      if (parent) parents.set(Number(pid), Number(parent[1]));
    });
  }
  return parents;
}

function ignoreVanished(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!["ESRCH", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
