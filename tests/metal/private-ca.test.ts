import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import path from "node:path";
import { defaultImages } from "../../components/versions";
import { bootUrl } from "../../lab/metal";
import { Authority, kubernetesImages, labContainerd, prepareCniPlugins, registryOf } from "../../lab/nodes";
import { labKubernetesVersion } from "../../lab/tools";
import { fileSnippet } from "../unit/support/samples";
import { MetalCluster } from "./support/metal-cluster";

describe("a site whose mirror has a private CA", () => {
  const cluster = new MetalCluster("private-ca");
  const images = defaultImages(labKubernetesVersion);
  const [first, second] = ["first.site.test", "second.site.test"];
  const certificates = {};
  const requests: string[] = [];
  const account = { username: "robot", password: "only for the second" };
  const signIn = `${account.username}:${account.password}`;

  async function use(host: string) {
    cluster.args.registryMirrors = Object.fromEntries(
      ["registry.k8s.io", "ghcr.io", "gcr.io"].map((registry) => [registry, `${host}/${registry}`]),
    );
    const { sha256 } = await prepareCniPlugins();
    cluster.args.downloads = { cniPlugins: { amd64: { url: `https://${host}/cni.tgz`, sha256 } } };
  }
  const on = (name: string, ...command: string[]) => cluster.machine(name).exec(command);
  const dockerImages = async (name: string) =>
    (await on(name, "docker", "images", "--format={{.Repository}}:{{.Tag}}")).split("\n");
  const clients = (host: string) => [
    ["curl", "--silent", "--show-error", "--fail", "--user", signIn, `https://${host}/v2/`],
    ["docker", "pull", `${host}/${images.etcd}`],
    ["env", `CRICTL_AUTH=${btoa(signIn)}`, "crictl", "pull", `${host}/${images.scheduler}`],
  ];

  before("start two mirrors, each with a CA of its own", async () => {
    const { rack } = cluster;
    const { folder } = rack.fabric.sandbox;
    const registry = await registryOf(
      await kubernetesImages(labKubernetesVersion, images),
      path.join(folder, "mirror"),
    );
    const plugins = await prepareCniPlugins();
    for (const host of [first, second]) {
      const authority = await Authority.create(folder, host);
      certificates[host] = authority.certificate;
      await rack.fabric.serve({ names: [host], authority }, (request, response) => {
        requests.push(host + request.url);
        const isKnown = host === first || request.headers.authorization === `Basic ${btoa(signIn)}`;
        if (request.url === "/cni.tgz") createReadStream(plugins.file).pipe(response);
        else if (isKnown) registry(request, response);
        else response.writeHead(401, { "WWW-Authenticate": 'Basic realm="mirror"' }).end();
      });
    }
    const ctl = await rack.add("ctl");
    Object.assign(cluster.args, {
      bareMetal: { apiEndpoint: ctl.address, bootUrl },
      controllers: { machines: { ctl } },
    });
    cluster.stack = await cluster.createStack("cluster");
  });

  it("brings a controller up from it, with the certificate that a snippet writes", async () => {
    await use(first);
    cluster.args.containerd = labContainerd;
    cluster.args.snippets = [fileSnippet("/etc/ssl/certs/corp.pem", certificates[first])];
    await cluster.up();
    await cluster.assertReadyNodes("ctl");
    for (const pulled of [images.etcd, images.apiServer].map((image) => image.replace(":", "/manifests/"))) {
      assert.ok(requests.includes(`${first}/v2/${pulled}`), pulled);
    }
    assert.ok(requests.includes(`${first}/cni.tgz`));
  });

  it("moves to another mirror, CA and password in one `up`, and a new worker comes up from that", async () => {
    await use(second);
    cluster.args.snippets = [];
    cluster.args.registryCredentials = { [second]: account };
    cluster.args.trustedCertificates = [certificates[second]];
    cluster.args.workerPools = { general: { machines: { work: await cluster.rack.add("work") } } };
    await cluster.up();
    await cluster.assertReadyNodes("ctl", "work");
    const running = (name) => on(name, "docker", "inspect", "--format={{.Config.Image}}", "kubelet");
    for (const name of cluster.names) assert.equal(await running(name), `${second}/${images.kubelet}`);
  });

  it("has curl, Docker and containerd trust the new CA, and no longer the old one", async () => {
    for (const command of clients(second)) await on("ctl", ...command);
    for (const command of clients(first)) {
      await assert.rejects(on("ctl", ...command), /unknown authority|unable to get local issuer/);
    }
  });

  it("keeps the last plan's Docker images, removes them with the next, and leaves the user's", async () => {
    const fromFirst = async () => (await dockerImages("ctl")).filter((image) => image.startsWith(first)).sort();
    assert.deepEqual(
      await fromFirst(),
      [images.etcd, images.kubelet, images.kubectl].map((i) => `${first}/${i}`).sort(),
    );
    cluster.args.controllers.snippets = [fileSnippet("/opt/note", "one more plan")];
    await cluster.up();
    assert.deepEqual(await fromFirst(), []);
    const left = await dockerImages("ctl");
    for (const image of [`${second}/${images.kubectl}`, images.etcd]) assert.ok(left.includes(image), image);
  });
});
