import assert from "node:assert/strict";
import { eventually } from "../../../lab/nodes";
import { TestCluster } from "../support/test-cluster";
import { fetchFromPod, startWeb } from "../support/workloads";

const manifest = (apiVersion: string, kind: string, metadata: object, rest = {}) =>
  JSON.stringify({ apiVersion, kind, metadata, ...rest });
const rbac = "rbac.authorization.k8s.io";
const binding = manifest(
  `${rbac}/v1`,
  "ClusterRoleBinding",
  { name: "contractor" },
  {
    roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ apiGroup: rbac, kind: "User", name: "contractor" }],
  },
);
const settings = (namespace: string) => manifest("v1", "ConfigMap", { name: "settings", namespace });

export function manifests(cluster: TestCluster): void {
  it("that would replace the Corefile are refused, and leave it as it is", async () => {
    const coredns = manifest("v1", "ConfigMap", { name: "coredns", namespace: "kube-system" }, { data: { a: "b" } });
    cluster.args.extraManifests = [coredns];
    const { output } = await cluster.up({ expectFailure: true });
    assert.match(output, /extraManifests\[0]: ConfigMap kube-system\/coredns belongs to the cluster.*`coreDns`/);
    assert.ok((await cluster.get("configmap", "coredns", "--namespace=kube-system")).data.Corefile);
  });

  it("with a mistyped namespace show the error while up waits, and end it early", async () => {
    cluster.args.extraManifests = [binding, manifest("v1", "Namespace", { name: "shop" }), settings("shpo")];
    // Half of readyTimeout.
    const { exitCode, output } = await cluster.up({ expectFailure: true, timeoutSeconds: 240 });
    const error = String.raw`extraManifests\[2]: ConfigMap shpo/settings: namespaces "shpo" not found`;
    assert.notEqual(exitCode, 0);
    assert.match(output, new RegExp(String.raw`controller-0: manifests \(controller-0: ${error}`));
    assert.match(output, new RegExp(`is at the stage "manifests": ${error}`));
    await cluster.get("clusterrolebinding", "contractor");
  });

  it("lose what has left them, as the preview has said, but for a namespace; and coreDns changes DNS", async () => {
    const web = await startWeb(cluster, "web", cluster.workers[0].name);
    cluster.args.extraManifests = [settings("shop")];
    cluster.args.coreDns = { extraConfig: `hosts {\n  ${web} shop.example\n  fallthrough\n}` };
    const { output } = await cluster.up({ skipPreview: false });

    assert.match(output, /! DELETES ClusterRoleBinding contractor/);
    assert.equal(await cluster.kubectl(["get", "clusterrolebinding", "contractor", "--ignore-not-found"]), "");
    await cluster.get("configmap", "settings", "--namespace=shop");
    assert.equal(await eventually(() => fetchFromPod(cluster, "web", "http://shop.example:8080"), 60), "web");
  });
}
