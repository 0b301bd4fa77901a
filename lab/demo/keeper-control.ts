import { fork } from "node:child_process";
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Progress } from "../tools";
import { files, shown } from "./files";

export type KeeperMessage =
  { kind: "progress"; line: string } | { kind: "no-nodes"; reason: string } | { kind: "ready" };

const keeperScript = path.join(__dirname, "keeper.ts");
const secondsToCleanUp = 90;

/** Builds the cluster in a process that stays behind. Returns why the nodes' surroundings would not start, if so. */
export function startKeeper(progress: Progress): Promise<string | undefined> {
  const log = openSync(files.keeperLog, "w");
  const keeper = fork(keeperScript, {
    execArgv: ["--require", require.resolve("tsx/cjs")],
    stdio: ["ignore", log, log, "ipc"],
    detached: true,
  });
  closeSync(log);
  writeFileSync(files.keeperId, String(keeper.pid));
  return new Promise((resolve, reject) => {
    let whyNoNodes: string | undefined;
    keeper.on("message", (message: KeeperMessage) => {
      if (message.kind === "progress") progress(message.line);
      if (message.kind === "no-nodes") whyNoNodes = message.reason;
      if (message.kind === "ready") {
        keeper.disconnect();
        keeper.unref();
        resolve(undefined);
      }
    });
    keeper.once("exit", () => {
      if (whyNoNodes) resolve(whyNoNodes);
      else reject(new Error(`The cluster did not come up, and has been removed. See ${shown(files.keeperLog)}.`));
    });
  });
}

/** The keeper's process id, if it is running. An old id may since have gone to another process. */
export function findKeeper(): number | undefined {
  try {
    const pid = Number(readFileSync(files.keeperId, "utf8"));
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").includes(keeperScript) ? pid : undefined;
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** Returns whether there was a keeper to stop. */
export async function stopKeeper(): Promise<boolean> {
  const pid = findKeeper();
  if (pid === undefined) return false;
  process.kill(pid, "SIGTERM");
  const deadline = Date.now() + secondsToCleanUp * 1000;
  while (findKeeper() !== undefined) {
    // Only the keeper: the nodes have a watchdog, which then removes them.
    if (Date.now() > deadline) process.kill(pid, "SIGKILL");
    await sleep(200);
  }
  rmSync(files.keeperId, { force: true });
  return true;
}
