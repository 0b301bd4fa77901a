// The process that outlives `npm start`. It owns local AWS and the nodes, and removes them when it gets SIGTERM.
import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Cloud, withLabArguments } from "../cloud";
import { LocalAws } from "../local-aws";
import { installKubernetesTools } from "../tools";
import { build } from "./build";
import { demoCluster } from "./cluster";
import { files } from "./files";
import type { KeeperMessage } from "./keeper-control";

const stopping = new AbortController();
const stopRequested = once(stopping.signal, "abort");
const stop = (): void => stopping.abort();

/** Into the log, and to `npm start` while that is still there. */
function tell(message: KeeperMessage): void {
  if (message.kind === "progress") console.log(message.line);
  if (process.connected) process.send!(message, undefined, undefined, () => undefined);
}

async function keep(): Promise<void> {
  const progress = (line: string): void => tell({ kind: "progress", line });
  const aws = await LocalAws.start({ folder: files.folder, progress });
  let cloud: Cloud | undefined;
  try {
    cloud = await Cloud.start({ aws, progress }).catch((error: Error) => {
      tell({ kind: "no-nodes", reason: error.message });
      return undefined;
    });
    if (!cloud) return;
    const stack = await build(aws, await withLabArguments(demoCluster), progress, stopping.signal);
    const { kubeconfig } = await stack.outputs<{ kubeconfig: string }>();
    mkdirSync(path.dirname(files.kubectl), { recursive: true });
    symlinkSync(path.join(await installKubernetesTools(), "kubectl"), files.kubectl);
    writeFileSync(files.kubeconfig, cloud.kubeconfig(kubeconfig), { mode: 0o600 });
    process.off("disconnect", stop);
    tell({ kind: "ready" });
    await stopRequested;
  } finally {
    rmSync(files.kubeconfig, { force: true });
    await cloud?.stop();
    await aws.stop();
  }
}

process.on("SIGTERM", stop);
// Until the cluster is ready, it goes when `npm start` does.
process.on("disconnect", stop);

keep().then(
  () => process.exit(0),
  (error: Error) => {
    if (!stopping.signal.aborted) tell({ kind: "progress", line: error.message });
    process.exit(1);
  },
);
