import assert from "node:assert/strict";
import { bootUrl } from "../../lab/metal";
import { MetalCluster } from "./support/metal-cluster";

describe("a lone controller on bare metal", () => {
  const cluster = new MetalCluster("unformed");

  it("forms its cluster though it is wiped after a first up that failed", async () => {
    const ctl = await cluster.rack.add("ctl");
    Object.assign(cluster.args, {
      bareMetal: { apiEndpoint: ctl.address, bootUrl },
      controllers: { machines: { ctl } },
    });
    cluster.stack = await cluster.createStack("cluster");
    const broken = { etcd: { extraArgs: { "only-the-node-knows": "this" } }, readyTimeout: "30s" };
    const { output } = await cluster.with(broken, () => cluster.up({ expectFailure: true }));
    assert.match(output, /ctl is at the stage "etcd"/);

    await cluster.machine("ctl").exec(["find", "/var/lib/etcd", "-mindepth", "1", "-delete"]);
    await cluster.up();
    await cluster.assertReadyNodes("ctl");
  });

  it("is then not reinstalled, whether it answers or not", async () => {
    cluster.args.controllers.machines.ctl.reinstall = 1;
    const refusal = async () => (await cluster.preview({ expectFailure: true })).output;
    assert.match(await refusal(), /ctl.reinstall: would wipe the only controller, with the cluster's data/);
    await cluster.machine("ctl").cutPower();
    assert.match(await refusal(), /would wipe the only controller, which does not answer/);
  });
});
