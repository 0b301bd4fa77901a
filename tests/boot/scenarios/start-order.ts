import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { Machine, waitFor } from "../../../lab/nodes";
import { containerId, etcdMembers, unitProperty } from "../support/on-nodes";
import { controllerIndex, TestCluster } from "../support/test-cluster";

/** A unit that asks etcd for its health once, and would fail if it ran too soon. */
export const afterEtcdSnippet = `variant: flatcar
version: 1.0.0
systemd:
  units:
    - name: after-etcd.service
      enabled: true
      contents: |
        [Unit]
        After=etcd.service
        [Service]
        Type=oneshot
        RemainAfterExit=yes
        ExecStart=/usr/bin/curl --silent --fail --output /run/etcd-health http://127.0.0.1:2381/health
        [Install]
        WantedBy=multi-user.target
`;

/** The workers, then the controllers from last to first, one of them without its volume. */
export function startOrder(cluster: TestCluster): void {
  const started = new Set<number>();
  const interruption = new AbortController();
  let up: Promise<unknown>;

  /** Stops waiting if `up` fails. */
  const during = <T>(what: string, attempt: () => T) =>
    Promise.race([
      waitFor(what, { seconds: 300, intervalSeconds: 1 }, () => interruption.signal.aborted || attempt()),
      up.then(() => assert.fail(`up ended before ${what}`)),
    ]);
  const kubeletRuns = (machine: Machine) => containerId(machine, "kubelet");

  before(() => {
    const { fleet } = cluster.cloud;
    fleet.holdStart = (instance) => controllerIndex(instance) !== undefined && !started.has(controllerIndex(instance));
    fleet.holdVolumes = (instance) => controllerIndex(instance) === 1;
    up = cluster.up({ signal: interruption.signal });
    up.catch(() => undefined);
  });

  after(async () => {
    interruption.abort();
    await up.catch(() => undefined);
  });

  it("a unit ordered after etcd.service waits while its member runs without a quorum", async () => {
    // Their kubelets start only once a controller has admitted them.
    await during("both workers to ask to join", async () => {
      const asks = (worker: Machine) => worker.succeeds(["test", "-e", "/run/lokomotive/join.pub"]);
      return (await Promise.all(cluster.workers.map(asks))).filter(Boolean).length === 2;
    });
    started.add(2);
    await during("an election that nobody wins", async () => {
      return (await cluster.controller(2).journal("--unit=etcd.service")).includes("starting a new election");
    });
    assert.equal(await unitProperty(cluster.controller(2), "etcd.service", "ActiveState"), "activating");
    assert.equal(await unitProperty(cluster.controller(2), "after-etcd.service", "ActiveState"), "inactive");
  });

  it("etcd does not start on the root disk while its volume is late", async () => {
    started.add(1);
    await during("controller-1's kubelet", () => kubeletRuns(cluster.controller(1)));
    const late = cluster.controller(1);
    assert.equal(JSON.parse(await late.exec(["/opt/lokomotive/bin/node-status"])).stage, "disk");
    // Not even by hand, past systemd's ordering.
    const byHand = "set -a; source /etc/lokomotive/etcd-wrapper.env; bash /etc/kubernetes/etcd-wrapper";
    await assert.rejects(late.exec(["bash", "-c", byHand]), /volume is not mounted/);
    assert.equal(await containerId(late, "etcd"), undefined);
    assert.deepEqual(readdirSync(late.hostPath("/var/lib/etcd")), []);
  });

  it("once the volume arrives there is a quorum, and the waiting units find etcd serving", async () => {
    cluster.cloud.fleet.holdVolumes = () => false;
    for (const controller of [cluster.controller(1), cluster.controller(2)]) {
      const state = await during("after-etcd.service", async () => {
        const state = await unitProperty(controller, "after-etcd.service", "ActiveState");
        return ["active", "failed"].includes(state) && state;
      });
      assert.equal(state, "active");
      assert.equal(JSON.parse(await controller.exec(["cat", "/run/etcd-health"])).health, "true");
      assert.deepEqual(readdirSync(controller.hostPath("/var/lib/etcd")), []);
    }
  });

  it("with the last controller, up ends, and all five nodes are Ready", async () => {
    cluster.cloud.fleet.holdStart = () => false;
    await up;
    const { nodesReadyAtFirstUse } = await cluster.stack.outputs();
    assert.deepEqual(nodesReadyAtFirstUse, cluster.cloud.fleet.instances.map(({ id }) => id).sort());
    const members = Object.keys(await etcdMembers(cluster.controller(0)));
    assert.deepEqual(members.sort(), ["controller-0", "controller-1", "controller-2"]);
  });
}
