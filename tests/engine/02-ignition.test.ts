import assert from "node:assert/strict";
import { existsSync, readFileSync, readlinkSync, statSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { readObject, splitUrl } from "../../lab/local-aws";
import { installIgnition, repositoryRoot } from "../../lab/tools";
import { Cluster, sharedCluster, snippetPath } from "./support/cluster";
import { configOf, runIgnition, urlsIn } from "./support/ignition";

describe("real Ignition @ci", () => {
  let cluster: Cluster;
  before(async () => (cluster = await sharedCluster()));

  it("validates every pointer and config without a warning", async () => {
    const { ignitionValidate } = await installIgnition();
    const validate = (input: Buffer | string) => execa(ignitionValidate, ["-"], { input, all: true, reject: false });
    for (const node of await cluster.nodes()) {
      for (const document of [node.userData, await readObject(cluster.aws, node.configUrl)]) {
        const { exitCode, all } = await validate(document);
        assert.deepEqual([node.name, exitCode, all], [node.name, 0, ""]);
      }
    }
    const relativePath = { ignition: { version: "3.3.0" }, storage: { files: [{ path: "etc/motd" }] } };
    assert.ok((await validate(JSON.stringify(relativePath))).failed);
  });

  const wrappers = { "controller-0": ["etcd-wrapper", "kubelet-wrapper"], general: ["kubelet-wrapper"] };
  for (const [name, expectedWrappers] of Object.entries(wrappers)) {
    it(`applies the user data of ${name}, fetching from the bucket`, async () => {
      const node = await cluster.node(name);
      const config = await configOf(cluster, node);
      const { root, failed, output, fetchedKeys } = await runIgnition(cluster, node);
      assert.ok(!failed, output);

      const keys = [node.configUrl, ...urlsIn(config)].map((url) => splitUrl(url).Key);
      assert.deepEqual(new Set(fetchedKeys), new Set(keys));
      for (const file of config.storage.files) {
        const { mode, uid } = statSync(root + file.path);
        assert.deepEqual([file.path, mode & 0o7777, uid], [file.path, file.mode, file.user?.id ?? 0]);
      }
      for (const wrapper of expectedWrappers) {
        const source = readFileSync(path.join(repositoryRoot, "assets/scripts", wrapper));
        assert.deepEqual(readFileSync(`${root}/etc/kubernetes/${wrapper}`), source);
      }
      assert.equal(existsSync(`${root}/etc/kubernetes/pki/etcd`), node.isController);
      assert.equal(readFileSync(root + snippetPath, "utf8"), `password=${cluster.marker}\n`);
      assert.match(readFileSync(`${root}/etc/systemd/system-preset/20-ignition.preset`, "utf8"), /^enable kubelet\./m);
      assert.equal(readlinkSync(`${root}/etc/systemd/system/locksmithd.service`), "/dev/null");
    });
  }

  async function igniteWithTampered(url: string, name: string) {
    const tampered = Buffer.concat([await readObject(cluster.aws, url), Buffer.from("\n")]);
    const { VersionId } = await cluster.aws.s3.putObject({ ...splitUrl(url), Body: tampered });
    try {
      return await runIgnition(cluster, await cluster.node(name));
    } finally {
      await cluster.aws.s3.deleteObject({ ...splitUrl(url), VersionId });
    }
  }

  for (const [name, wrapper] of [
    ["controller-0", "etcd-wrapper"],
    ["general", "kubelet-wrapper"],
  ]) {
    it(`refuses a tampered ${wrapper} on ${name}`, async () => {
      const url = urlsIn(await configOf(cluster, await cluster.node(name))).find((url) => url.endsWith(wrapper));
      const { root, failed, output } = await igniteWithTampered(url, name);
      assert.ok(failed);
      assert.match(output, /hash verification failed/);
      assert.ok(!existsSync(`${root}/etc/kubernetes/${wrapper}`));
    });
  }

  it("refuses a worker's tampered config", async () => {
    const { failed, output } = await igniteWithTampered((await cluster.node("general")).configUrl, "general");
    assert.ok(failed);
    assert.match(output, /hash verification failed/);
  });
});
