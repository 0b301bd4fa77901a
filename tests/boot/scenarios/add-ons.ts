import assert from "node:assert/strict";
import { waitFor } from "../../../lab/nodes";
import { isReady, TestCluster } from "../support/test-cluster";

const SYSTEM = "--namespace=kube-system";

export function addOns(cluster: TestCluster): void {
  const dnsNodes = async () => {
    const { items } = await cluster.get("pods", SYSTEM, "--selector=k8s-app=kube-dns");
    return items
      .filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp)
      .map(({ spec }) => spec.nodeName)
      .sort();
  };
  const waitForDnsOnBoth = () =>
    waitFor("DNS on both nodes", { seconds: 120 }, async () => {
      assert.deepEqual(await dnsNodes(), [cluster.controller(0).name, cluster.workers[0].name].sort());
      return true;
    });

  it("run CoreDNS on two nodes, though one was there first, and let no drain take the last pod", async () => {
    await waitForDnsOnBoth();
    assert.equal((await cluster.get("poddisruptionbudget", "coredns", SYSTEM)).spec.minAvailable, 1);
  });

  it("are back after the next up, when they have been deleted or edited", async () => {
    const { Corefile } = (await cluster.get("configmap", "coredns", SYSTEM)).data;
    await cluster.kubectl(["patch", "configmap", "coredns", SYSTEM, '--patch={"data":{"Corefile":""}}']);
    await cluster.kubectl(["delete", SYSTEM, "deployment/coredns", "daemonset/kube-proxy", "service/kube-dns"]);
    await cluster.up();

    assert.ok((await cluster.get("deployment", "coredns", SYSTEM)).status.availableReplicas > 0);
    assert.equal((await cluster.get("daemonset", "kube-proxy", SYSTEM)).status.numberReady, 2);
    assert.equal((await cluster.get("configmap", "coredns", SYSTEM)).data.Corefile, Corefile);
    await cluster.get("service", "kube-dns", SYSTEM);
    await waitForDnsOnBoth();
  });
}
