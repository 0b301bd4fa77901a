import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { bothKubernetesVersions, labKubernetesVersion, olderKubernetesVersion } from "../../lab/tools";
import { bootId, containerId } from "../boot/support/on-nodes";
import { TestCluster } from "../boot/support/test-cluster";
import { startWeb } from "../boot/support/workloads";
import { effectsOn, fileOn } from "./support/observations";

const CONFIG = "/var/lib/kubelet/config.yaml";

describe("a single controller", () => {
  const cluster = new TestCluster(
    "single-controller",
    { kubernetesVersion: olderKubernetesVersion, controllers: { count: 1 } },
    bothKubernetesVersions,
  );
  const keyFile = (name: string) => path.join(cluster.folder, name);
  const publicKey = (name: string) => readFileSync(`${keyFile(name)}.pub`, "utf8");

  before(async () => {
    for (const name of ["kept", "removed"])
      await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", keyFile(name)]);
    cluster.args.sshKeys = [publicKey("kept"), publicKey("removed")];
    await cluster.up();
  });

  const setMarker = (value: string) =>
    cluster.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "restored" }, data: { value } });

  it("is upgraded by a minor version in place, after a backup @ci", async () => {
    await setMarker("before the upgrade");
    cluster.args.kubernetesVersion = labKubernetesVersion;
    await cluster.up();
    assert.equal((await cluster.get("nodes")).items[0].status.nodeInfo.kubeletVersion, `v${labKubernetesVersion}`);
  });

  async function refusalOf(edit: object): Promise<string> {
    const { args } = cluster;
    cluster.args = { ...args, ...edit };
    const { exitCode, output } = await cluster.preview({ expectFailure: true }).finally(() => (cluster.args = args));
    assert.notEqual(exitCode, 0);
    return output;
  }

  it("a preview refuses a skipped minor version and an older etcd, and names the way forward @ci", async () => {
    const output = await refusalOf({ kubernetesVersion: "1.36.2", etcd: { version: "3.5.33" } });
    assert.match(
      output,
      new RegExp(`is 1.36.2, but controller-0 runs ${labKubernetesVersion}.*first to a 1.35 release`),
    );
    assert.match(output, /etcd.version: is 3.5.33, but controller-0 runs 3.6.\d+. etcd cannot go back/);
  });

  it("a preview refuses a downgrade", async () => {
    assert.match(
      await refusalOf({ kubernetesVersion: olderKubernetesVersion }),
      /cannot go back a minor version. Give a 1.34 release/,
    );
  });

  it("a preview refuses a change to what is fixed at creation", async () => {
    const output = await refusalOf({
      clusterName: "other",
      network: { podCidr: "10.4.0.0/16" },
    });
    for (const argument of ["clusterName", "network.podCidr"]) {
      assert.match(output, new RegExp(`${argument}: is now .* cannot change. Set it back, or create a new cluster`));
    }
  });

  it("a kubelet setting is previewed and made in place, with a backup, beside the operator's own flags", async () => {
    const controller = cluster.controller(0);
    controller.writeFile("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--pod-max-pids=4321\n");
    const undisturbed = () => Promise.all([bootId(controller), containerId(controller, "etcd")]);
    const [before, oldConfig] = [await undisturbed(), fileOn(controller, CONFIG)];
    cluster.args.controllers.kubelet = { config: { maxPods: 77 } };
    const { output } = await cluster.up({ skipPreview: false });

    assert.deepEqual(effectsOn("controller-0", output), ["applies add-ons", "restarts kubelet", "writes files"]);
    const configz = await cluster.kubectl(["get", "--raw", `/api/v1/nodes/${controller.name}/proxy/configz`]);
    const { maxPods, podPidsLimit } = JSON.parse(configz).kubeletconfig;
    assert.deepEqual([maxPods, podPidsLimit], [77, 4321]);
    assert.equal(fileOn(controller, `/var/lib/lokomotive/previous${CONFIG}`), oldConfig);
    assert.deepEqual(await undisturbed(), before);
  });

  const podRange = async () => (await cluster.get("node", cluster.controller(0).name)).spec.podCIDR;
  let rangeBefore: string;

  it("is replaced, and runs pods in another range", async () => {
    // The new Node's range is then not the one that it would get in the backup's cluster.
    for (const [index, podCIDR] of ["10.2.1.0/24", "10.2.2.0/24"].entries()) {
      await cluster.apply({ apiVersion: "v1", kind: "Node", metadata: { name: `unreal-${index}` }, spec: { podCIDR } });
    }
    cluster.args.controllers.instanceRevisions = { "controller-0": 1 };
    await cluster.up();
    rangeBefore = await podRange();
    await startWeb(cluster, "before", cluster.controller(0).name);
  });

  it("goes back to the backup from before the upgrade, and says so first @ci", async () => {
    await setMarker("after the upgrade");
    const Bucket = (await cluster.stack.export()).find(({ urn }) => urn.endsWith(":Bucket::boot/backups")).id;
    cluster.args.restoreFrom = `s3://${Bucket}/kept/controller-0-upgrade.tar.gz`;
    const { output } = await cluster.up();
    assert.match(output, /restoreFrom: THE WHOLE CLUSTER GOES BACK to the time of s3:/);
    assert.equal((await cluster.get("configmap", "restored")).data.value, "before the upgrade");
  });

  it("then starts new pods, though that backup does not know its Node", async () => {
    assert.notEqual(await podRange(), rangeBefore);
    const address = await startWeb(cluster, "after", cluster.controller(0).name);
    assert.equal(address.replace(/\d+$/, "0/24"), await podRange());
  });

  it("a detailed preview names the files that change", async () => {
    const { args } = cluster;
    cluster.args = { ...args, controllers: { ...args.controllers, kubelet: { config: { maxPods: 78 } } } };
    const { output } = await cluster.preview({ args: ["--diff"] }).finally(() => (cluster.args = args));
    assert.match(output, new RegExp(`~ restarts kubelet\\s*: \\{[^}]*~ ${CONFIG}\\s*: "\\w{8}" => "\\w{8}"`));
  });

  it("a removed SSH key stops working, and the cluster's data stays", async () => {
    const logsIn = async (name: string) => {
      const controller = cluster.controller(0);
      // Unlike Flatcar, the lab's cloud image does not listen unasked.
      await controller.exec(["systemctl", "start", "ssh.service"]);
      controller.writeFile(`/root/${name}`, readFileSync(keyFile(name)), 0o600);
      const options = ["BatchMode=yes", "IdentitiesOnly=yes", "StrictHostKeyChecking=no"].flatMap((option) => [
        "-o",
        option,
      ]);
      return controller.succeeds(["ssh", ...options, "-i", `/root/${name}`, "core@127.0.0.1", "true"]);
    };
    assert.equal(await logsIn("removed"), true);
    await cluster.kubectl(["create", "configmap", "marker"]);
    cluster.args.sshKeys = [publicKey("kept")];
    await cluster.up();

    assert.deepEqual([await logsIn("kept"), await logsIn("removed")], [true, false]);
    await cluster.get("configmap", "marker");
  });
});
