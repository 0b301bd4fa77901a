import assert from "node:assert/strict";
import { ObjectStore, publicConfigOf } from "../../lab/metal";
import { networkBoot, serveMirror } from "./scenarios/network-boot";
import { daemonSet, handsOverAndBack, waitForKubelet } from "./scenarios/self-hosted-kubelet";
import { MetalCluster } from "./support/metal-cluster";
import { assertNoSecretLeaks } from "./support/secrets";

describe("one controller and one worker on bare metal, booted from an S3-compatible store", () => {
  const cluster = new MetalCluster("small");
  const mirrorRequests: string[] = [];
  const prefix = "clusters/small";
  let store: ObjectStore;

  before("pulumi up", async () => {
    const { rack } = cluster;
    store = await ObjectStore.start(rack.fabric, cluster.log);
    const bootUrl = `${store.url}/${prefix}`;
    const add = async (name: string) => ({ [name]: await rack.add(name, publicConfigOf(name, bootUrl)) });
    const [controllers, workers] = [await add("ctl"), await add("work")];
    const { privateKey, publicKey } = await rack.newSshKey();
    Object.assign(cluster.args, {
      bareMetal: {
        apiEndpoint: controllers.ctl.address,
        bootUrl,
        assetStore: { bucket: store.bucket, prefix },
        mirrorUrl: await serveMirror(rack.fabric, mirrorRequests),
        kernelArgs: ["console=ttyS0"],
        sshPrivateKey: privateKey,
      },
      sshKeys: [publicKey],
      controllers: { machines: controllers },
      workerPools: { general: { machines: workers } },
      selfHostedKubelet: true,
    });
    cluster.providerConfig = { "aws:skipRequestingAccountId": true };
    cluster.stack = await cluster.createStack("cluster", store.endpoint);
    await cluster.up();
  });

  describe("after the first up @ci", () => {
    it("has both nodes Ready", () => cluster.assertReadyNodes("ctl", "work"));

    it("has its boot files and scripts in the store, and no secret there or in plain state", async () => {
      const served: Record<string, string> = {};
      for (const key of await store.keys()) served[key.replace(`${prefix}/`, "")] = await store.read(key);
      const stored = Object.entries(served).filter(([name]) => !name.startsWith("scripts/"));
      assert.deepEqual(Object.fromEntries(stored), cluster.bootFiles);
      assert.match(served["ignition/work.ign"], /"source":"http:[^"]*\/scripts\/[^"]*\/kubelet-wrapper"/);
      await assertNoSecretLeaks(cluster, served);
    });
  });

  describe("the self-hosted kubelet", () =>
    handsOverAndBack(
      cluster,
      () => cluster.machine("work"),
      () => cluster.machine("ctl"),
    ));

  describe("an edit", () => {
    const appliedPlan = () => cluster.machine("work").exec(["cat", "/etc/lokomotive/applied.json"]);

    it("is not delivered to a machine with another host key", async () => {
      const before = await appliedPlan();
      cluster.args.workerPools.general.kubelet = { config: { maxPods: 77 } };
      const trusting = structuredClone(cluster.args);
      cluster.args.workerPools.general.machines.work.hostKey = (await cluster.rack.newSshKey()).publicKey;
      // A wrong key is tried again for this long.
      cluster.args.readyTimeout = "40s";
      const { output } = await cluster.up({ expectFailure: true }).finally(() => (cluster.args = trusting));
      assert.match(output, /metal\/work\/worker\):\s+error: .*host key mismatch/);
      assert.equal(await appliedPlan(), before);
    });

    it("would be taken back from that machine if it were reverted, as the failed step may have changed it", async () => {
      delete cluster.args.workerPools.general.kubelet;
      await cluster.configure();
      const { steps } = await cluster.stack.preview();
      assert.equal(steps.find(({ name }) => name === "metal/work/worker")?.op, "update");
    });

    it("reaches the self-hosted kubelet with the next up", async () => {
      cluster.args.workerPools.general.kubelet = { config: { maxPods: 77 } };
      await cluster.up();
      assert.equal(await cluster.maxPodsOf("work"), 77);
      await waitForKubelet(cluster.machine("work"), "self-hosted");
      assert.equal(await cluster.maxPodsOf("work"), 77);
    });

    it("turns the self-hosted kubelet off", async () => {
      cluster.args.selfHostedKubelet = false;
      await cluster.up();
      assert.equal(await cluster.kubectl(["get", ...daemonSet, "--ignore-not-found"]), "");
      const flags = await waitForKubelet(cluster.machine("work"), "host");
      assert.doesNotMatch(flags.join(" "), /--lock-file/);
      await cluster.assertReadyNodes("ctl", "work");
    });
  });

  describe("iPXE, told only the store's address", () => networkBoot(cluster, mirrorRequests));

  describe("with every machine off", () => {
    it("is destroyed, and its boot files with it", async () => {
      for (const machine of cluster.rack.machines.values()) await machine.cutPower();
      await cluster.stack.run(["state", "unprotect", "--all", "--yes"]);
      await cluster.stack.destroy({ skipPreview: true, timeoutSeconds: 120 });
      assert.deepEqual(await cluster.stack.export(), []);
      const left = (await store.keys()).filter((key) => !key.startsWith(`${prefix}/scripts/`));
      assert.deepEqual(left, []);
    });
  });
});
