import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { FILES } from "../../../components/versions";
import { ageCertificates } from "../../../lab/certificates";
import { Machine, waitFor } from "../../../lab/nodes";
import { TestCluster } from "../../boot/support/test-cluster";
import { guardedPods, waitForGuardedApp } from "../support/guarded-app";
import { bootsOf, controllersOf, fileOn, namesOf, servedCertificate, statusOf } from "../support/observations";

const SERVERS = { 6443: "apiserver.crt", 2379: "etcd/server.crt", 2380: "etcd/peer.crt" };

const hasExpired = ({ validTo }: X509Certificate) => Date.parse(validTo) < Date.now();

export function certificates(cluster: TestCluster): void {
  const machines = () => [...controllersOf(cluster), ...cluster.workers];

  /** Of each API server and etcd member, after checking that each serves the file on its disk. */
  async function served(): Promise<X509Certificate[]> {
    const found = [];
    for (const controller of controllersOf(cluster)) {
      for (const [port, file] of Object.entries(SERVERS)) {
        const certificate = await servedCertificate(controller, Number(port));
        const onDisk = new X509Certificate(fileOn(controller, `/etc/kubernetes/pki/${file}`));
        assert.equal(certificate.serialNumber, onDisk.serialNumber, `${controller.name}:${port}`);
        found.push(certificate);
      }
    }
    return found;
  }

  async function kubeletCertificate(machine: Machine): Promise<X509Certificate> {
    return new X509Certificate(await machine.exec(["openssl", "x509", "-in", FILES.kubeletCertificate]));
  }

  it("an up with no edit renews them inside their window, and replaces no machine and no workload", async () => {
    const lasting = async () => [
      await bootsOf(machines()),
      await guardedPods(cluster),
      fileOn(cluster.controller(0), FILES.caCertificate),
    ];
    const [before, old] = [await lasting(), (await served()).map(({ serialNumber }) => serialNumber)];
    await ageCertificates(cluster.stack, 300);
    await cluster.up();

    assert.deepEqual(
      (await served()).filter(({ serialNumber }) => old.includes(serialNumber)),
      [],
    );
    assert.deepEqual(await lasting(), before);
  });

  it("a cluster whose leaves have all expired, the kubelets' too, comes back with one up", async () => {
    const names = namesOf(machines());
    await cluster.kubectl(["create", "configmap", "before-expiry"]);
    const aged = await ageCertificates(cluster.stack, 400);
    for (const machine of machines()) {
      await aged.install(machine);
      assert.ok(hasExpired(await kubeletCertificate(machine)));
    }
    // Open connections outlive their certificates.
    await Promise.all(machines().map((machine) => machine.cutPower()));
    for (const machine of machines()) machine.powerOn();
    for (const controller of controllersOf(cluster)) {
      const patience = { seconds: 120, intervalSeconds: 2 };
      assert.ok(hasExpired(await waitFor("etcd to listen", patience, () => servedCertificate(controller, 2380))));
      assert.equal((await statusOf(controller)).stage, "etcd");
    }
    await assert.rejects(cluster.get("nodes"));
    await cluster.up();

    await cluster.waitForNodes(5);
    const renewed = [...(await served()), ...(await Promise.all(machines().map(kubeletCertificate)))];
    assert.deepEqual(renewed.filter(hasExpired), []);
    assert.deepEqual(namesOf(machines()), names);
    await cluster.get("configmap", "before-expiry");
    await waitForGuardedApp(cluster);
  });

  it("a new bootstrap token joins new workers, while the old one lasts a little longer", async () => {
    const tokens = async () => {
      const { items } = await cluster.get(
        "secrets",
        "--namespace=kube-system",
        "--field-selector=type=bootstrap.kubernetes.io/token",
      );
      return items.map(({ data }) => ({
        id: atob(data["token-id"]),
        expiration: data.expiration && atob(data.expiration),
      }));
    };
    const [old] = await tokens();
    cluster.args.bootstrapTokenRevision = 1;
    await cluster.up();

    await cluster.waitForNodes(5);
    const [now] = (await tokens()).filter(({ id }) => id !== old.id);
    assert.ok(Date.parse((await tokens()).find(({ id }) => id === old.id).expiration) > Date.now());
    assert.equal(now.expiration, undefined);
    for (const worker of cluster.workers) assert.ok(fileOn(worker, FILES.bootstrapKubeconfig).includes(`${now.id}.`));
  });
}
