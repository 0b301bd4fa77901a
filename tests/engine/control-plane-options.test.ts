import assert from "node:assert/strict";
import { createPublicKey, sign } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import YAML from "yaml";
import { issuerDocuments } from "../../components/bootkube/issuer";
import { eventually } from "../../lab/nodes";
import { labKubernetesVersion } from "../../lab/tools";
import { companyCa, ecKey, makeCertificate } from "../unit/support/authorities";
import { MockStack } from "../unit/support/mock-stack";
import { writeFile } from "./support/ignition";
import { expanded, RenderedControlPlane } from "./support/rendered-control-plane";

const API = "https://127.0.0.1:6443";
const ISSUER = "https://127.0.0.1:8443/people";
const AUDIT_LOG = '/var/log/kubernetes/a $(HTTP_PROXY) $$ "b": #c.log';
const SERVE_DOCUMENTS = `
  const { tls, documents } = JSON.parse(process.argv[1]);
  require("https").createServer(tls, ({ url }, response) => response.end(documents[url.slice("/people/".length)])).listen(8443, "127.0.0.1");`;

describe("a real control plane with every option", () => {
  const kubernetesVersion = process.env.KUBERNETES_VERSION ?? labKubernetesVersion;
  const stack = new MockStack();
  let plane: RenderedControlPlane;
  let company, provider, signingKey, everything, plain, apiServer, podToken;

  const render = async (args) => plane.install((await stack.up(args)).files("controller-0"));
  const bootkube = () => plane.run(["/opt/lokomotive/bin/bootkube"]);
  const get = async (...args: string[]) =>
    JSON.parse(await plane.kubectl(["get", "--namespace=kube-system", "--output=json", ...args]));
  // Over HTTP/2 the API server hangs up on a stranger, at times before curl has read why.
  const curl = (path: string, ...args: string[]) =>
    plane.run([
      "curl",
      "--http1.1",
      "--silent",
      "--show-error",
      "--cacert",
      "/etc/kubernetes/pki/ca.crt",
      ...args,
      API + path,
    ]);
  const statusOf = (path: string, ...args: string[]) =>
    curl(path, "--output", "/dev/null", "--write-out", "%{http_code}", ...args);

  /** Who the API server takes the bearer of a token for, if anyone. */
  async function whoIs(token: string) {
    const headers = ["--header", `Authorization: Bearer ${token}`, "--header", "Content-Type: application/json"];
    const answer = await curl("/apis/authentication.k8s.io/v1/selfsubjectreviews", ...headers, "--data", "{}");
    return JSON.parse(answer).status.userInfo;
  }

  function idToken(claims) {
    const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
    const body = `${encode({ alg: "ES256" })}.${encode({ iss: ISSUER, aud: "kubectl", exp: Math.floor(Date.now() / 1000) + 600, ...claims })}`;
    return `${body}.${sign("sha256", Buffer.from(body), { key: signingKey, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
  }

  before(async () => {
    [company, signingKey] = [companyCa(), ecKey()];
    provider = makeCertificate("/CN=Provider", { issuer: company.root, extensions: ["subjectAltName=IP:127.0.0.1"] });
    plain = {
      kubernetesVersion,
      aws: {},
      certificates: { ca: company.ca },
      workerPools: { general: { kubelet: { config: { maxPods: 42 } } } },
      kubelet: { config: { podPidsLimit: 4096 } },
    };
    everything = {
      ...plain,
      aws: { ebsCsiDriver: true },
      tags: { team: "a b" },
      network: { conntrackMaxPerCore: 0 },
      proxy: { httpProxy: "http://user:p$$w@127.0.0.1:9" },
      metricsServer: true,
      selfHostedKubelet: true,
      oidc: { issuerUrl: ISSUER, clientId: "kubectl", groupsPrefix: "", caCertificate: company.root.certificate },
      apiServer: {
        extraSans: ["api.example.com", "192.0.2.7"],
        extraArgs: {
          "audit-log-path": AUDIT_LOG,
          "enable-admission-plugins": "AlwaysPullImages",
          "api-audiences": "vault",
          "shutdown-delay-duration": "5s",
        },
      },
      controllerManager: { extraArgs: { controllers: "-ttl", "terminated-pod-gc-threshold": 100 } },
      scheduler: { extraArgs: { v: 2 } },
      kubeProxy: { extraArgs: { "metrics-bind-address": "0.0.0.0:10249" } },
    };

    plane = await RenderedControlPlane.create(kubernetesVersion);
    const documents = issuerDocuments(
      ISSUER,
      createPublicKey(signingKey).export({ type: "spki", format: "pem" }) as string,
    );
    const tls = { cert: provider.certificate, key: provider.privateKey };
    void plane.host.run([process.execPath, "--eval", SERVE_DOCUMENTS, JSON.stringify({ tls, documents })]);
    await render(everything);
    await plane.startEtcd();
    apiServer = (await plane.startStaticPod("kube-apiserver")).process;
    await Promise.all(["kube-controller-manager", "kube-scheduler"].map((name) => plane.startStaticPod(name)));
    await bootkube();
  });

  after(() => plane?.host.stop());

  it("accepts every manifest, and admits the pods of each Deployment", async () => {
    const { items } = await get(
      "daemonsets,storageclasses,apiservices",
      "--selector=app.kubernetes.io/managed-by=bootkube",
    );
    assert.deepEqual(
      items.map(({ metadata }) => metadata.name),
      [
        "cloud-controller-manager",
        "ebs-csi-node",
        "flannel",
        "kube-network-policies",
        "kube-proxy",
        "self-hosted-kubelet",
        "gp3",
        "v1beta1.metrics.k8s.io",
      ],
    );
    await eventually(async () =>
      assert.deepEqual(
        (await get("pods")).items.map(({ metadata }) => metadata.labels["k8s-app"]),
        ["kube-dns", "kube-dns", "ebs-csi-controller", "ebs-csi-controller", "metrics-server"],
      ),
    );
  });

  it("gives a claim the default StorageClass", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const claim = JSON.stringify({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec });
    assert.equal(
      await plane.kubectl(["create", "--filename=-", "--output=jsonpath={.spec.storageClassName}"], claim),
      "gp3",
    );
  });

  it("takes extra flags beside its own", async () => {
    assert.ok(existsSync(plane.root + AUDIT_LOG));
    assert.match(plane.logs["kube-apiserver"], /validating admission controller.*AlwaysPullImages/);
    assert.match(plane.logs["kube-apiserver"], /mutating admission controller.*NodeRestriction/);
    assert.match(plane.logs["kube-scheduler"], /FLAG: --v="2"/);
    const [{ command }] = (await get("daemonset/kube-proxy")).spec.template.spec.containers;
    await plane.run([
      ...command.map((word) => expanded(word, { NODE_NAME: "node" })),
      "--write-config-to=/var/proxy.yaml",
    ]);
    const { metricsBindAddress, clusterCIDR, mode, conntrack } = YAML.parse(
      readFileSync(`${plane.root}/var/proxy.yaml`, "utf8"),
    );
    assert.deepEqual(
      [metricsBindAddress, clusterCIDR, mode, conntrack.maxPerCore],
      ["0.0.0.0:10249", "10.2.0.0/16", "iptables", 0],
    );
  });

  it("serves under its extra names", async () => {
    for (const host of everything.apiServer.extraSans) {
      const command = ["curl", "--cacert", "/etc/kubernetes/pki/ca.crt", "--silent", "--connect-to", "::127.0.0.1:"];
      assert.equal(await plane.run([...command, `https://${host}:6443/livez`]), "ok");
    }
  });

  it("trusts the user's intermediate CA and not its root, and gives pods both", async () => {
    const ask = (issuer) => {
      const person = makeCertificate("/O=system:masters/CN=person", {
        issuer,
        extensions: ["extendedKeyUsage=clientAuth"],
      });
      writeFile(`${plane.root}/var/person.pem`, person.certificate + person.privateKey);
      return statusOf("/api", "--cert", "/var/person.pem");
    };
    assert.deepEqual([await ask(company.own), await ask(company.root)], ["200", "401"]);
    assert.equal((await eventually(() => get("configmap/kube-root-ca.crt"))).data["ca.crt"], company.ca.certificate);
  });

  it("signs a person in through OIDC, but never into a group of Kubernetes' own", async () => {
    const person = { email: "ada@example.com", groups: ["platform"] };
    await eventually(async () => {
      const { username, groups } = await whoIs(idToken(person));
      assert.deepEqual([username, groups], ["oidc:ada@example.com", ["platform", "system:authenticated"]]);
    });
    assert.equal((await whoIs(idToken({ email: person.email }))).username, "oidc:ada@example.com");
    assert.equal(await whoIs(idToken({ ...person, groups: ["system:masters"] })), undefined);
    assert.equal(await whoIs(idToken({ ...person, aud: "another" })), undefined);
  });

  it("signs tokens as the published issuer, whose documents are the API server's own", async () => {
    const create = ["create", "token", "coredns", "--namespace=kube-system"];
    podToken = await plane.kubectl(create);
    const { iss } = JSON.parse(Buffer.from(podToken.split(".")[1], "base64url").toString());
    assert.match(iss, /amazonaws\.com/);
    const publicKey = readFileSync(`${plane.root}/etc/kubernetes/pki/service-account.pub`, "utf8");
    for (const [path, document] of Object.entries(issuerDocuments(iss, publicKey))) {
      assert.deepEqual(JSON.parse(await plane.kubectl(["get", "--raw", `/${path}`])), JSON.parse(document));
    }
    assert.equal(await whoIs(await plane.kubectl([...create, "--audience=sts.amazonaws.com"])), undefined);
  });

  it("keeps the kubelet's config, and each pool's merged over it", async () => {
    const { data } = await get(`configmap/kubelet-config-${kubernetesVersion.replace(/\.\d+$/, "")}`);
    const settings = Object.entries<string>(data).map(([key, text]) => [
      key,
      YAML.parse(text).podPidsLimit,
      YAML.parse(text).maxPods,
    ]);
    assert.deepEqual(settings, [
      ["kubelet", 4096, undefined],
      ["workerPools.general", 4096, 42],
    ]);
  });

  it("fails its health check, and serves on, before it stops", async () => {
    const pki = "/etc/kubernetes/pki";
    const ask = `curl --silent --fail --cacert ${pki}/ca.crt --cert ${pki}/bootkube.crt --key ${pki}/bootkube.key ${API}`;
    // Already asking when the signal comes, so that a slow machine does not miss those seconds.
    const afterFailure = plane.run([
      "sh",
      "-c",
      `while ${ask}/readyz >/dev/null; do sleep 0.1; done; ${ask}/api/v1/namespaces`,
    ]);
    assert.equal(await statusOf("/readyz"), "200");
    apiServer.kill("SIGTERM", { forceKillAfterTimeout: false });
    assert.equal(JSON.parse(await afterFailure).kind, "NamespaceList");
    assert.equal((await apiServer).exitCode, 0);
  });

  it("takes a running pod's token after its issuer is turned off", async () => {
    await render(plain);
    await plane.startStaticPod("kube-apiserver");
    assert.equal((await whoIs(podToken)).username, "system:serviceaccount:kube-system:coredns");
  });

  it("deletes what is turned off, and nothing of the user's", async () => {
    const ours = { "app.kubernetes.io/managed-by": "bootkube" };
    const configMap = (name, labels) =>
      JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "kube-system", labels } });
    const { metadata } = (await get("configmaps", "--selector=pulumi-lokomotive/kept")).items[0];
    await plane.kubectl(["create", "--filename=-"], configMap("coredns-copy", ours));
    await plane.kubectl(
      ["create", "--filename=-", "--field-manager=bootkube"],
      configMap("kubelet-config-1.1", metadata.labels) + configMap("extra", {}),
    );
    const manifests = () =>
      plane.run(["sh", "-c", "tail --quiet --lines=+1 /etc/kubernetes/bootkube/* | grep -c '^kind:'"]);
    await bootkube();

    const kinds = (await plane.kubectl(["api-resources", "--verbs=list", "--output=name"])).split("\n");
    const { items } = await get(
      kinds.join(),
      "--selector=app.kubernetes.io/managed-by=bootkube",
      "--show-managed-fields",
    );
    const applied = items.filter(({ metadata }) =>
      metadata.managedFields.some(({ manager, operation }) => manager === "bootkube" && operation === "Apply"),
    );
    assert.equal(String(applied.length), await manifests());
    await get("configmaps", "coredns-copy", "kubelet-config-1.1", "extra");
    assert.deepEqual((await get("secrets")).items, []);
  });
});
