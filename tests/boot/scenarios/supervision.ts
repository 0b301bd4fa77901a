import assert from "node:assert/strict";
import { waitFor } from "../../../lab/nodes";
import { containerId, unitProperty } from "../support/on-nodes";
import { TestCluster } from "../support/test-cluster";

export function supervision(cluster: TestCluster): void {
  /** Does the harm, then waits for a new container of each name, an active unit, and a healthy cluster. */
  async function assertReturn(names: string[], harm: string[]): Promise<void> {
    const controller = cluster.controller(0);
    const before = await Promise.all(names.map((name) => containerId(controller, name)));
    assert.ok(before.every(Boolean));
    await controller.exec(harm);
    for (const [index, name] of names.entries()) {
      await waitFor(`a new ${name} container`, { seconds: 120 }, async () => {
        const isNew = ![undefined, before[index]].includes(await containerId(controller, name));
        return isNew && (await unitProperty(controller, `${name}.service`, "ActiveState")) === "active";
      });
      const policy = await controller.exec(["docker", "inspect", "--format={{.HostConfig.RestartPolicy.Name}}", name]);
      assert.equal(policy, "no");
    }
    await cluster.waitForNodes(2);
    await cluster.kubectl(["annotate", "namespace", "default", "--overwrite", `survived=${harm.join(" ")}`]);
  }

  it("brings back a killed etcd container", () => assertReturn(["etcd"], ["docker", "kill", "etcd"]));

  it("brings back a killed kubelet container", () => assertReturn(["kubelet"], ["docker", "kill", "kubelet"]));

  it("brings both back after Docker restarts", () =>
    assertReturn(["etcd", "kubelet"], ["systemctl", "restart", "docker.service"]));
}
