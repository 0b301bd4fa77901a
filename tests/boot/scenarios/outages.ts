import assert from "node:assert/strict";
import { waitFor } from "../../../lab/nodes";
import { etcdMembers } from "../support/on-nodes";
import { nameOf, TestCluster } from "../support/test-cluster";
import { assertReaches, startWeb } from "../support/workloads";

export function outages(cluster: TestCluster): void {
  const acknowledged: string[] = [];
  let attempts = 0;

  /** One write through the balancer, on a new connection. */
  async function write(): Promise<void> {
    const name = `write-${++attempts}`;
    await cluster.kubectl(["create", "configmap", name, "--request-timeout=5s"]);
    acknowledged.push(name);
  }

  for (const index of [0, 1, 2]) {
    it(`the API keeps serving while controller-${index} is off`, async () => {
      const controller = cluster.controller(index);
      await controller.cutPower();
      // Until its health check has failed, the balancer sends every third connection to the dead one.
      await waitFor("ten writes in a row", { seconds: 120 }, async () => {
        for (let count = 0; count < 10; count++) await write();
        return true;
      });
      assert.equal(controller.isOn, false);
      controller.powerOn();
      await cluster.waitForNodes(5);
    });
  }

  it("after a power cut to all, everything returns without S3, with every acknowledged write", async () => {
    const { cloud } = cluster;
    const machines = cloud.fleet.instances.map(({ id }) => cluster.machine(id));
    const members = await etcdMembers(cluster.controller(0));
    await Promise.all(cluster.workers.map((worker, index) => startWeb(cluster, `web-${index}`, worker.name)));

    // The power goes in the midst of writes.
    const enough = acknowledged.length + 20;
    const writers = [1, 2, 3].map(async () => {
      while (machines.some((machine) => machine.isOn)) await write().catch(() => undefined);
    });
    try {
      await waitFor("twenty more writes", { seconds: 120, intervalSeconds: 0.05 }, () => acknowledged.length >= enough);
    } finally {
      await Promise.all(machines.map((machine) => machine.cutPower()));
      await Promise.all(writers);
    }

    cloud.isS3Reachable = false;
    try {
      await cloud.sync();
      for (const machine of machines) machine.powerOn();
      await cluster.waitForNodes(5);
      await assertReaches(cluster, "web-0", "web-1");
      const askS3 = cluster.controller(0).exec(["bash", "-c", 'curl --max-time 2 "$AWS_ENDPOINT_URL_S3"']);
      await assert.rejects(askS3, /exit code 28/);
    } finally {
      cloud.isS3Reachable = true;
    }

    const stored = await waitFor("the API", { seconds: 60 }, () => cluster.get("configmaps"));
    const lost = acknowledged.filter((name) => !stored.items.map(nameOf).includes(name));
    assert.deepEqual(lost, []);
    assert.deepEqual(await etcdMembers(cluster.controller(0)), members);
  });
}
