import assert from "node:assert/strict";
import { Machine, waitFor } from "../../../lab/nodes";
import { isReady } from "../../boot/support/test-cluster";
import { fetchFromPod, startWeb } from "../../boot/support/workloads";

export const daemonSet = ["--namespace=kube-system", "daemonset", "self-hosted-kubelet"];

/** The flags of the kubelet that holds the node's port, and so is at work. */
async function servingKubelet(worker: Machine): Promise<string[]> {
  const listener = await worker.exec(["ss", "--no-header", "--listening", "--tcp", "--processes", "sport = :10250"]);
  return (await worker.exec(["cat", `/proc/${/pid=(\d+)/.exec(listener)[1]}/cmdline`])).split("\0").slice(1, -1);
}

const neverYields = "--exit-on-lock-contention=false";

/** Returns its flags. */
export function waitForKubelet(worker: Machine, kind: "host" | "self-hosted"): Promise<string[]> {
  return waitFor(`the ${kind} kubelet to serve`, { seconds: 180, intervalSeconds: 1 }, async () => {
    const flags = await servingKubelet(worker);
    // A process that is exiting still has its port, but no longer its flags.
    return flags.length > 0 && flags.includes(neverYields) === (kind === "self-hosted") && flags;
  });
}

/** For a cluster, on any platform, that was made with `selfHostedKubelet`. The worker's name is its Node's. */
export function handsOverAndBack(cluster, findWorker: () => Machine, findController: () => Machine): void {
  let worker: Machine, manifest, firstContainer, podAddress: string, hostFlags: string[];

  // It would put the DaemonSet back within seconds.
  before(() => findController().exec(["systemctl", "stop", "add-on-repair.timer", "add-on-repair.service"]));
  after(() => findController().exec(["systemctl", "start", "add-on-repair.timer"]));

  const containerOfPod = async () => {
    const { containerID, restartCount, state } = (await cluster.get("pod", "steady")).status.containerStatuses[0];
    return { containerID, restartCount, state };
  };

  /** `exec` goes through the serving kubelet, into the container. */
  async function assertPodKeptRunning() {
    const answer = await waitFor("exec", { seconds: 60 }, () =>
      fetchFromPod(cluster, "steady", `http://${podAddress}:8080`),
    );
    assert.equal(answer, "steady");
    assert.deepEqual(await containerOfPod(), firstContainer);
    await waitFor("a Ready node", { seconds: 60 }, async () => isReady(await cluster.get("node", worker.name)));
  }

  it("takes over from the host's, and starts pods", async () => {
    worker = findWorker();
    await waitForKubelet(worker, "self-hosted");
    podAddress = await startWeb(cluster, "steady", worker.name);
    firstContainer = await containerOfPod();
  });

  it("hands back when its DaemonSet goes, while a pod keeps running", async () => {
    const { apiVersion, kind, metadata, spec } = await cluster.get(...daemonSet);
    const { name, namespace, labels } = metadata;
    manifest = { apiVersion, kind, metadata: { name, namespace, labels }, spec };
    await cluster.kubectl(["delete", ...daemonSet]);
    hostFlags = await waitForKubelet(worker, "host");
    await waitFor("the host's kubelet to clear the pod away", { seconds: 120, intervalSeconds: 1 }, async () => {
      const { items } = await cluster.get("pods", "--namespace=kube-system");
      return !items.some((pod) => pod.metadata.name.startsWith(name));
    });
    await assertPodKeptRunning();
  });

  it("takes over again, with the host's flags, while the pod keeps running", async () => {
    await cluster.apply(manifest);
    assert.deepEqual(await waitForKubelet(worker, "self-hosted"), [...hostFlags, neverYields]);
    await assertPodKeptRunning();
  });
}
