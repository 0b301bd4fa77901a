import assert from "node:assert/strict";
import { MetalCluster } from "../support/metal-cluster";
import { startWitness } from "../support/witness";

const version = "4593.2.5";

export function osUpdate(cluster: MetalCluster): void {
  const updated = async () => {
    const releases = await Promise.all(
      cluster.names.map((name) => cluster.machine(name).exec(["cat", "/etc/os-release"])),
    );
    return cluster.names.filter((_, index) => releases[index].includes(version));
  };
  const boots = () => cluster.names.map((name) => cluster.machine(name).boots);

  it("stops at the first controller if its Docker no longer starts", async () => {
    const first = cluster.machine("ctl-a");
    first.writeFile("/var/lib/lab/on-new-release", "#!/bin/sh\nmount --bind /bin/false /usr/sbin/dockerd\n", 0o755);
    Object.assign(cluster.args, { os: { version }, readyTimeout: "70s" });
    const { output } = await cluster.up({ expectFailure: true });
    assert.match(output, /ctl-a is at the stage "etcd"/);
    assert.deepEqual(await updated(), ["ctl-a"]);
    assert.deepEqual(boots(), [2, 1, 1, 1]);
  });

  it("goes on once that is mended, and drains the worker before its reboot", async () => {
    const repair = "umount /usr/sbin/dockerd; systemctl reset-failed; systemctl start docker.socket docker.service";
    await cluster.machine("ctl-a").exec(["sh", "-c", repair]);
    await startWitness(cluster, "work");
    cluster.args.readyTimeout = "5m";
    await cluster.up();
    assert.deepEqual(await updated(), cluster.names);
    assert.deepEqual(boots(), [2, 2, 2, 2]);
    assert.equal(await cluster.kubectl(["get", "pod", "witness-work", "--ignore-not-found"]), "");
    await cluster.assertReadyNodes(...cluster.names);
  });
}
