import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Machine, waitFor } from "../../lab/nodes";
import { etcdctl, etcdMembers } from "../boot/support/on-nodes";
import { nameOf, TestCluster } from "../boot/support/test-cluster";
import { startGuardedApp, waitForGuardedApp } from "./support/guarded-app";
import { bootsOf, controllersOf, effectsOn, namesOf, statusOf } from "./support/observations";
import { describeFigures, Traffic } from "./support/traffic";

describe("etcd's data on AWS", function () {
  this.timeout(20 * 60_000);
  const cluster = new TestCluster("data", {
    controllers: { count: 3 },
    workerPools: { general: { count: 1, drainTimeout: "10s" } },
    deletionProtection: false,
    etcd: { extraArgs: { "quota-backend-bytes": String(16 * 2 ** 20) } },
  });
  const refresh = { args: ["--refresh"] };
  let bucket: string;
  let members: Record<string, string>;

  const v1 = (kind: string, name: string, fields: object) => ({
    apiVersion: "v1",
    kind,
    metadata: { name },
    ...fields,
  });
  const setMarker = (value: string) => cluster.apply(v1("ConfigMap", "marker", { data: { value } }));
  const marker = () =>
    waitFor("the marker", { seconds: 60 }, async () => (await cluster.get("configmap", "marker")).data.value);

  async function backupBucket(): Promise<string> {
    return (await cluster.stack.export()).find(({ urn }) => urn.endsWith(":Bucket::boot/backups")).id;
  }

  async function backups(Bucket = bucket): Promise<string[]> {
    const { Contents = [] } = await cluster.aws.s3.listObjectsV2({ Bucket });
    return Contents.map(({ Key }) => Key)
      .filter((key) => !key.startsWith("kept/"))
      .sort();
  }

  async function backUp(): Promise<string> {
    await cluster.controller(0).exec(["systemctl", "start", "etcd-backup.service"]);
    const Bucket = await backupBucket();
    return `s3://${Bucket}/${(await backups(Bucket)).findLast((key) => key.includes("controller-0"))}`;
  }

  async function terminate(...machines: Machine[]): Promise<void> {
    await Promise.all(machines.map((machine) => machine.cutPower()));
    await cluster.aws.ec2.terminateInstances({ InstanceIds: namesOf(machines) });
  }

  async function loseVolumes(...machines: Machine[]): Promise<void> {
    const volumes = [...cluster.cloud.fleet.volumes].filter(([, { machine }]) => machines.includes(machine));
    assert.equal(volumes.length, machines.length);
    await terminate(...machines);
    for (const [VolumeId] of volumes) await cluster.aws.ec2.deleteVolume({ VolumeId });
  }

  it("is backed up by every controller, on a timer, under a key of its own", async () => {
    await cluster.up();
    await setMarker("first");
    await cluster.apply(v1("Secret", "password", { stringData: { value: "hunter2" } }));
    await startGuardedApp(cluster);
    members = await etcdMembers(cluster.controller(0));

    bucket = await backupBucket();
    const writers = async () => new Set((await backups()).map((key) => /controller-\d/.exec(key)[0])).size;
    await waitFor("a backup from each controller", { seconds: 400 }, async () => (await writers()) === 3);
    const { ServerSideEncryption } = await cluster.aws.s3.headObject({ Bucket: bucket, Key: (await backups())[0] });
    assert.equal(ServerSideEncryption, "aws:kms");
  });

  it("cannot be read from the backups, or deleted there, by a controller", async () => {
    const instance = cluster.cloud.fleet.instances.find(({ id }) => id === cluster.controller(0).name);
    const s3 = cluster.aws.s3As(await cluster.cloud.metadata.credentialsOf(instance));
    const object = { Bucket: bucket, Key: (await backups())[0] };
    await assert.rejects(s3.getObject(object), { name: "AccessDenied" });
    await assert.rejects(s3.deleteObject(object), { name: "AccessDenied" });
  });

  async function assertNothingLost(traffic: Traffic) {
    const figures = await traffic.figures();
    console.log(`        ${describeFigures(figures).split("\n")[0]}`);
    assert.deepEqual([figures.lost, figures.acknowledged > 10], [[], true]);
  }

  it("fills its quota under a writer, is emptied, and takes writes again with no `up`", async () => {
    const traffic = new Traffic(cluster.kubeconfig);
    try {
      const metadata = { generateName: "filler-", labels: { filler: "true" } };
      const filler = JSON.stringify({ ...v1("ConfigMap", "", { data: { text: "x".repeat(900_000) } }), metadata });
      await assert.rejects(async () => {
        for (let count = 0; count < 40; count++)
          await cluster.kubectl(["create", "--validate=false", "-f", "-"], filler);
      }, /database space exceeded/);
      // Compaction and defragmentation may first free a little.
      await waitFor("the status to name the alarm", { seconds: 120 }, async () => {
        await cluster.kubectl(["create", "--validate=false", "-f", "-"], filler).catch(() => {});
        return (await statusOf(cluster.controller(1))).stage === "etcd-space";
      });
      await cluster.kubectl(["delete", "configmaps", "--selector=filler"]);
      await waitFor("a write", { seconds: 300, intervalSeconds: 2 }, () =>
        cluster.kubectl(["create", "configmap", "room"]),
      );
      await cluster.waitForNodes(4);
    } finally {
      await traffic.stop();
    }
    assert.equal(await etcdctl(cluster.controller(0), "alarm", "list"), "");
    await assertNothingLost(traffic);
  });

  it("survives a new instance type, which stops one controller at a time", async () => {
    const machines = controllersOf(cluster);
    cluster.args.controllers = { count: 3, instanceType: "m7i.large" };
    await cluster.up();
    const log = readFileSync(`${cluster.folder}/lab.log`, "utf8");
    const events = log.slice(log.indexOf("Shutting down")).match(/Shutting down \S+|Starting i-\S+/g);
    assert.deepEqual(
      events,
      machines.flatMap(({ name }) => [`Shutting down ${name}`, `Starting ${name}`]),
    );
    for (const machine of machines) {
      assert.match(await machine.exec(["cat", "/run/lokomotive/facts.env"]), /^NODE_TYPE=m7i.large$/m);
    }
    assert.equal(await marker(), "first");
    assert.deepEqual(await etcdMembers(machines[0]), members);
  });

  it("survives a terminated controller, which `up --refresh` brings back as the same member", async () => {
    const [gone, ...others] = controllersOf(cluster);
    await terminate(gone);
    await cluster.up(refresh);
    assert.notEqual(cluster.controller(0).name, gone.name);
    assert.deepEqual(namesOf(controllersOf(cluster).slice(1)), namesOf(others));
    assert.equal(await marker(), "first");
    assert.deepEqual(await etcdMembers(cluster.controller(0)), members);
  });

  it("survives a lost volume, whose member rejoins as a new one when asked to", async () => {
    await loseVolumes(cluster.controller(1));
    cluster.args.controllers = { ...cluster.args.controllers, rejoinRevisions: { "controller-1": 1 } };
    await cluster.up(refresh);
    const now = await etcdMembers(cluster.controller(1));
    assert.notEqual(now["controller-1"], members["controller-1"]);
    assert.deepEqual({ ...now, "controller-1": members["controller-1"] }, members);
    assert.equal(await marker(), "first");
  });

  it("keeps every write that the survivor held when two of three volumes are lost under a writer", async () => {
    const survivor = cluster.controller(2);
    // The leader holds every write that has been acknowledged. A follower may lack the last.
    const members = await etcdMembers(survivor);
    for (const index of [0, 1])
      await etcdctl(cluster.controller(index), "move-leader", members["controller-2"]).catch(() => {});
    const traffic = new Traffic(cluster.kubeconfig);
    await sleep(10_000);
    await loseVolumes(cluster.controller(0), cluster.controller(1)).finally(() => traffic.stop());
    cluster.args.restoreFrom = "controller:controller-2#1";
    const { output } = await cluster.up(refresh);
    assert.match(output, /GOES BACK to the last write that controller-2 holds/);
    await assertNothingLost(traffic);
    assert.equal((await etcdctl(survivor, "member", "list")).match(/started, .*false$/gm).length, 3);
    await cluster.waitForNodes(4);
  });

  let backup: string;

  it("fails `up` when every volume is lost, and starts no empty cluster", async () => {
    backup = await backUp();
    await setMarker("written after the backup");
    await loseVolumes(...controllersOf(cluster));
    const { exitCode, output } = await cluster.up({ ...refresh, expectFailure: true });
    assert.notEqual(exitCode, 0);
    assert.match(output, /controller-0 .* has lost its data, and will not start a second cluster.*restoreFrom/);
    assert.doesNotMatch(await cluster.controller(0).exec(["ls", "-A", "/var/lib/etcd"]), /data/);
  });

  it("comes back with restoreFrom, under new workers", async () => {
    const workers = namesOf(cluster.workers);
    cluster.args.restoreFrom = backup;
    await cluster.up();
    assert.equal(await marker(), "first");
    await cluster.waitForNodes(4);
    assert.notDeepEqual(namesOf(cluster.workers), workers);
    await waitForGuardedApp(cluster);
  });

  it("is still in the backups after a destroy, which removes the rest", async () => {
    const before = await backups();
    await cluster.stack.destroy({ skipPreview: true });
    const { Buckets } = await cluster.aws.s3.listBuckets({});
    assert.deepEqual(
      Buckets.map(({ Name }) => Name),
      [bucket],
    );
    const after = await backups();
    assert.ok(before.every((key) => after.includes(key)));
    const { SSEKMSKeyId: KeyId } = await cluster.aws.s3.headObject({ Bucket: bucket, Key: after[0] });
    assert.equal((await cluster.aws.kms.describeKey({ KeyId })).KeyMetadata.KeyState, "Enabled");
  });

  it("is restored by a new stack, which reads an old Secret with its own key", async () => {
    await cluster.newStack();
    cluster.args.controllers = { count: 1 };
    await cluster.up();
    assert.equal(await marker(), "first");
    const { data } = await cluster.get("secret", "password");
    assert.equal(Buffer.from(data.value, "base64").toString(), "hunter2");
    const keys = await cluster.controller(0).exec(["cat", "/etc/kubernetes/config/encryption.yaml"]);
    assert.equal(keys.match(/"secret"/g).length, 1);

    await cluster.waitForNodes(2);
    await waitForGuardedApp(cluster);
    const { items: tokens } = await cluster.get("secrets", "-A", "--field-selector=type=bootstrap.kubernetes.io/token");
    assert.deepEqual(tokens.map(nameOf), []);
  });

  it("is left alone by a restoreFrom that was carried out, though its backup has expired", async () => {
    await cluster.aws.s3.deleteObject({ Bucket: bucket, Key: new URL(backup).pathname.slice(1) });
    const { output } = await cluster.preview({ args: ["--expect-no-changes"] });
    assert.match(output, /restoreFrom: \S+ does not exist. Once it has been restored, remove restoreFrom/);

    cluster.args.restoreFrom = `${backup}.misspelt`;
    assert.match((await cluster.preview({ expectFailure: true })).output, /misspelt does not exist. Give one that/);
  });

  it("goes back to a backup while the cluster runs, and is kept aside", async () => {
    await setMarker("second");
    cluster.args.restoreFrom = await backUp();
    await setMarker("written after the backup");
    const apiServer = () => cluster.controller(0).exec(["pidof", "kube-apiserver"]);
    const withStaleCaches = await apiServer();
    await cluster.up();
    assert.equal(await marker(), "second");
    assert.notEqual(await apiServer(), withStaleCaches);
    await cluster.controller(0).exec(["grep", "-rq", "written after the backup", "/var/lib/etcd/set-aside"]);
  });

  it("stays as it is, and so do the machines, when restoreFrom is removed", async () => {
    await cluster.waitForNodes(2);
    await setMarker("written after the restore");
    const machines = () => bootsOf([cluster.controller(0), ...cluster.workers]);
    const before = await machines();
    delete cluster.args.restoreFrom;
    assert.deepEqual(effectsOn("controller-0", (await cluster.preview()).output), ["writes files"]);
    await cluster.up();
    assert.equal(await marker(), "written after the restore");
    assert.deepEqual(await machines(), before);
  });
});
