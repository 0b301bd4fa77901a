// The real scripts, against a real API server and controller manager.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { toYaml } from "../../components/text";
import { eventually } from "../../lab/nodes";
import { labKubernetesVersion } from "../../lab/tools";
import { MockStack } from "../unit/support/mock-stack";
import { anyText } from "../unit/support/texts";
import { RenderedControlPlane } from "./support/rendered-control-plane";

const object = (apiVersion: string, kind: string, name: string, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const configMap = (name: string, data = {}, metadata = {}) => object("v1", "ConfigMap", name, { data }, metadata);
const podOf = (image: string, more = {}) => ({
  metadata: { labels: { app: "a" } },
  spec: { containers: [{ name: "a", image }], ...more },
});
const job = (image: string) =>
  object("batch/v1", "Job", "migrate", { spec: { template: podOf(image, { restartPolicy: "Never" }) } });
const claim = (name: string, metadata = {}) =>
  object(
    "v1",
    "PersistentVolumeClaim",
    name,
    { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
    metadata,
  );
const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "databases.example.com", {
  spec: {
    ...{ group: "example.com", scope: "Namespaced", names: { kind: "Database", plural: "databases" } },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
});
const database = (name: string) => object("example.com/v1", "Database", name);

describe("manifests, on a real control plane", () => {
  const stack = new MockStack();
  let plane: RenderedControlPlane;

  const get = async (...args: string[]) =>
    JSON.parse((await plane.kubectl(["get", "--output=json", "--ignore-not-found", ...args])) || "null");
  const status = () => JSON.parse(readFileSync(`${plane.root}/run/lokomotive/state.json`, "utf8")).manifests;

  async function render(args: object) {
    plane.install(
      (await stack.up({ kubernetesVersion: labKubernetesVersion, aws: {}, ...args })).files("controller-0"),
    );
  }

  /** Gives the node's status once the script has ended, or has given up hope. */
  async function apply(objects: (object | string)[], more = {}, isOver = "isStuck") {
    await render({
      extraManifests: objects.map((one) => (typeof one === "string" ? one : JSON.stringify(one))),
      ...more,
    });
    const script = `PATH=/opt/lokomotive/bin:$PATH; rm -f /run/lokomotive/state.json; bootkube || exit; apply-manifests &
      while kill -0 $! 2>/dev/null; do if grep -qs '"${isOver}":true' /run/lokomotive/state.json; then kill $! && exit 0; fi; sleep 0.1; done; wait $!`;
    await plane.run(["bash", "-c", script]);
    return status();
  }

  async function applied(objects: (object | string)[], more = {}) {
    assert.equal((await apply(objects, more)).error, "");
  }

  before(async () => {
    plane = await RenderedControlPlane.create(labKubernetesVersion);
    await render({});
    await plane.startEtcd();
    await plane.startStaticPod("kube-apiserver");
    await plane.startStaticPod("kube-controller-manager");
  });
  after(() => plane?.host.stop());

  it("deletes what has left them, but for what holds data, is marked as kept or is another's now @ci", async () => {
    const kept = configMap("kept", {}, { labels: { "pulumi-lokomotive/kept": "true" } });
    const shop = object("v1", "Namespace", "shop");
    await applied([
      database("full"),
      database("empty"),
      definition,
      shop,
      claim("own"),
      kept,
      configMap("gone"),
      object("v1", "ServiceAccount", "gone"),
      configMap("taken"),
    ]);
    const { uid } = (await get("database", "full")).metadata;
    const ownerReferences = [{ apiVersion: "example.com/v1", kind: "Database", name: "full", uid }];
    await plane.kubectl(["delete", "configmap", "taken"]);
    await plane.kubectl(["create", "--filename=-"], toYaml(claim("owned", { ownerReferences }), configMap("taken")));

    await applied([]);
    const staying = [
      "database/full",
      "crd/databases.example.com",
      "namespace/shop",
      "pvc/own",
      "pvc/owned",
      "configmap/kept",
      "configmap/taken",
    ];
    assert.equal((await get(...staying)).items.length, staying.length);
    assert.equal(await get("database/empty", "configmap/gone", "serviceaccount/gone"), null);
  });

  it("deletes what a failed update has created, once that is reverted", async () => {
    const { error } = await apply([
      configMap("early"),
      object("v1", "Service", "late", { spec: { ports: [{ port: 80, protocl: "TCP" }] } }),
    ]);
    assert.match(error, /^extraManifests\[1]: Service default\/late: .*protocl/);
    assert.ok(await get("configmap", "early"));
    await applied([]);
    assert.equal(await get("configmap", "early"), null);
  });

  it("replaces a Job whose image changes, but not for one that is invalid", async () => {
    await applied([job("one:1")]);
    await applied([job("two:2")]);
    assert.match((await apply([job("")])).error, /Job default\/migrate/);
    assert.equal((await get("job", "migrate")).spec.template.spec.containers[0].image, "two:2");
  });

  it("says what to do about an immutable field of anything else", async () => {
    const deployment = (app: string) =>
      object("apps/v1", "Deployment", "web", {
        spec: { selector: { matchLabels: { app } }, template: { ...podOf("a:1"), metadata: { labels: { app } } } },
      });
    await applied([deployment("a")]);
    assert.match((await apply([deployment("b")])).error, /field is immutable\. Rename the object/);
  });

  it("takes what kubectl get prints, also once the objects have gone", async () => {
    const service = object("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } });
    const names = ["job/migrate", "service/web", "configmap/saved"];
    await applied([job("one:1"), service, configMap("saved", { a: "b" })]);
    const printed = await plane.kubectl(["get", "--output=yaml", "--show-managed-fields", ...names]);
    await applied([]);
    await applied([printed]);
    assert.equal((await get(...names)).items.length, 3);
  });

  it("puts objects that name no namespace into that of namespacedManifests, and creates it", async () => {
    const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "system:argo-ö");
    await applied([], {
      namespacedManifests: { argocd: [toYaml(configMap("a"), configMap("b", {}, { namespace: "default" }), role)] },
    });
    assert.ok(await get("configmap", "a", "--namespace=argocd"));
    assert.ok((await get("configmap", "b")) && (await get("clusterrole", role.metadata.name)));
  });

  it("waits for a webhook, and says that it needs pods", async () => {
    const rules = [{ apiGroups: ["example.com"], apiVersions: ["v1"], operations: ["*"], resources: ["*"] }];
    const hook = {
      name: "a.example.com",
      rules,
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      clientConfig: { service: { name: "a", namespace: "default" } },
    };
    const webhook = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", {
      webhooks: [hook],
    });
    await applied([webhook]);
    await eventually(() =>
      assert.rejects(plane.kubectl(["create", "--dry-run=server", "--filename=-"], toYaml(database("probe")))),
    );
    const { error, isStuck } = await apply([webhook, database("new")], {}, "needsPods");
    assert.match(error, /Database default\/new: .*failed calling webhook/);
    assert.equal(isStuck, false);
    await applied([]);
  });

  it("gives up on a value that the API server cannot decode, which it reports as a fault of its own", async () => {
    const { error } = await apply([object("v1", "ResourceQuota", "a", { spec: { hard: { memory: "1 gig" } } })]);
    assert.match(error, /ResourceQuota default\/a: .*quantities must match/);
  });

  it("never repeats a Secret's value", async () => {
    const { error } = await apply([
      object("v1", "Secret", "login", { stringData: { password: "hunter2!" }, type: "kubernetes.io/tls" }),
    ]);
    assert.match(error, /Secret default\/login: is not valid/);
    assert.doesNotMatch(error, /hunter2/);
  });

  it("gives back any string as it was, through kubectl's parser and through the API server's", async () => {
    const texts = ["\tx\ny\n", "0X1F", " \n", ...fc.sample(anyText, { seed: 1, numRuns: 3000 })];
    const data = Object.fromEntries(texts.map((text, index) => [`k${index}`, text]));
    const keyed = Object.fromEntries(texts.map((text) => [text, text]));
    const local = toYaml(configMap("texts", keyed));
    assert.deepEqual(
      JSON.parse(await plane.kubectl(["label", "--local", "--filename=-", "--output=json", "a=b"], local)).data,
      keyed,
    );
    await applied([
      JSON.stringify(configMap("texts", data)).replace(
        /[^ -~]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
      ),
    ]);
    assert.deepEqual((await get("configmap", "texts")).data, data);
  });

  it("repairs an add-on that is edited, scaled to nothing or deleted, but leaves an autoscaler its replicas @ci", async () => {
    const inSystem = (...args: string[]) => plane.kubectl([...args, "--namespace=kube-system"]);
    const replicasAfter = async (count: number) => {
      await inSystem("scale", "deployment/coredns", `--replicas=${count}`);
      await plane.run(["/opt/lokomotive/bin/bootkube"]);
      return (await get("deployment/coredns", "--namespace=kube-system")).spec.replicas;
    };
    await applied([]);
    assert.deepEqual([await replicasAfter(5), await replicasAfter(0)], [5, 2]);
    await plane.kubectl(["delete", "clusterrolebinding", "lokomotive:kube-proxy"]);
    await plane.run(["/opt/lokomotive/bin/bootkube"]);
    assert.ok(await get("clusterrolebinding", "lokomotive:kube-proxy"));
    assert.equal(
      (await get("namespace", "kube-system")).metadata.labels["pod-security.kubernetes.io/enforce"],
      "privileged",
    );
  });
});
