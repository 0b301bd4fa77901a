import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { MetalCluster } from "../support/metal-cluster";

/** Fills `keys` for `keyRemoval`, and returns the cluster's `sshKeys`. */
export async function addKeys({ rack }: MetalCluster, keys): Promise<string[]> {
  Object.assign(keys, { kept: await rack.newSshKey(), removed: await rack.newSshKey() });
  return [keys.kept.publicKey, keys.removed.publicKey];
}

export function keyRemoval(cluster: MetalCluster, keys): void {
  /** The machines that let the key in. */
  async function admitting({ privateKey }): Promise<string[]> {
    const file = path.join(cluster.folder, "key");
    writeFileSync(file, privateKey, { mode: 0o600 });
    const options = ["BatchMode=yes", "IdentitiesOnly=yes", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"];
    const ssh = ["ssh", "-F", "/dev/null", "-i", file, ...options.flatMap((option) => ["-o", option])];
    const logins = await Promise.all(
      cluster.names.map((name) =>
        cluster.rack.fabric.run([...ssh, `core@${cluster.machine(name).ip}`, "true"], { reject: false }),
      ),
    );
    return cluster.names.filter((_, index) => logins[index].exitCode === 0);
  }

  it("shuts a removed SSH key out of every machine, with no other change to any", async () => {
    const lastChanges = () =>
      Promise.all(cluster.names.map((name) => cluster.changedAt(name, "/etc/lokomotive/applied.json")));
    const before = await lastChanges();
    assert.deepEqual(await admitting(keys.removed), cluster.names);
    cluster.args.sshKeys = [keys.kept.publicKey];
    await cluster.up();
    assert.deepEqual(await admitting(keys.removed), []);
    assert.deepEqual(await admitting(keys.kept), cluster.names);
    assert.deepEqual(await lastChanges(), before);
  });
}

export function firewallEdits(cluster: MetalCluster): void {
  async function isKubeletOpen(): Promise<boolean> {
    const url = `https://${cluster.machine("work").ip}:10250`;
    const curl = ["curl", "--disable", "--silent", "--insecure", "--max-time", "3", url];
    return (await cluster.rack.fabric.run(curl, { reject: false })).exitCode === 0;
  }

  it("keeps the kubelet's port from whoever may reach only SSH", async () =>
    assert.equal(await isKubeletOpen(), false));

  it("is never changed so that it locks Pulumi out", async () => {
    const bareMetal = { ...cluster.args.bareMetal, sshAllowedCidrs: ["192.0.2.0/24"] };
    const { output } = await cluster.with({ bareMetal }, () => cluster.up({ expectFailure: true }));
    assert.match(
      output,
      /the firewall would lock out Pulumi, which connects from 10\.20\.0\.1, so nothing was changed/,
    );
  });

  it("goes when its ranges do", async () => {
    delete cluster.args.bareMetal.privateCidrs;
    delete cluster.args.bareMetal.sshAllowedCidrs;
    await cluster.up();
    assert.equal(await isKubeletOpen(), true);
  });
}
