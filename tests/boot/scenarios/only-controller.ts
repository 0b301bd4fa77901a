import assert from "node:assert/strict";
import { TestCluster } from "../support/test-cluster";

export function onlyController(cluster: TestCluster): void {
  it("keeps etcd's data when a new revision replaces it, and its old Node goes", async () => {
    const old = cluster.controller(0);
    await cluster.kubectl(["create", "secret", "generic", "heirloom", "--from-literal=word=kept"]);
    const secret = await cluster.get("secret", "heirloom");
    cluster.args.controllers.revision = 1;
    await cluster.up();

    assert.notEqual(cluster.controller(0).name, old.name);
    assert.equal(old.isOn, false);
    assert.deepEqual(await cluster.get("secret", "heirloom"), secret);
    await cluster.waitForNodes(2);
  });
}
