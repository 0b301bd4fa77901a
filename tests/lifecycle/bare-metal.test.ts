import { bootUrl, ObjectStore } from "../../lab/metal";
import { bothKubernetesVersions, olderKubernetesVersion } from "../../lab/tools";
import { addKeys, firewallEdits, keyRemoval } from "../metal/scenarios/access";
import { backupAndRestore, rejoin } from "../metal/scenarios/etcd-data";
import { silentMachine } from "../metal/scenarios/health";
import { osUpdate } from "../metal/scenarios/os-update";
import { renewal, upgrade } from "../metal/scenarios/upgrade";
import { MetalCluster } from "../metal/support/metal-cluster";

describe("the life of three controllers and a worker on bare metal", () => {
  const cluster = new MetalCluster("lifecycle", bothKubernetesVersions);
  const keys = {};
  let store: ObjectStore;

  before("start the backups' store", async () => {
    store = await ObjectStore.start(cluster.rack.fabric, cluster.log);
  });

  it("begins on the older Kubernetes, behind a firewall", async () => {
    const { rack } = cluster;
    const machines = {};
    for (const name of ["ctl-a", "ctl-b", "ctl-c"]) machines[name] = await rack.add(name);
    Object.assign(cluster.args, {
      kubernetesVersion: olderKubernetesVersion,
      bareMetal: {
        apiEndpoint: rack.virtualIp,
        virtualIp: rack.virtualIp,
        bootUrl,
        privateCidrs: ["10.20.0.8/29"],
        sshAllowedCidrs: ["10.20.0.1/32"],
      },
      sshKeys: await addKeys(cluster, keys),
      backups: { store: store.asBackupStore },
      controllers: { machines },
      workerPools: { general: { machines: { work: await rack.add("work") } } },
    });
    cluster.stack = await cluster.createStack("cluster");
    await cluster.up();
    await cluster.assertReadyNodes(...cluster.names);
  });

  describe("an upgrade", () => upgrade(cluster));
  describe("a change of sshKeys", () => keyRemoval(cluster, keys));
  describe("the firewall", () => firewallEdits(cluster));
  describe("a renewal", () => renewal(cluster));
  describe("a backup", () => backupAndRestore(cluster, () => store));
  describe("a new Flatcar release", () => osUpdate(cluster));
  describe("a member that has lost its data", () => rejoin(cluster));
  describe("an up with no edit", () => silentMachine(cluster));
});
