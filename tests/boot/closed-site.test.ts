import assert from "node:assert/strict";
import path from "node:path";
import { createInterface } from "node:readline";
import { ec2Host } from "../../lab/cloud/images";
import { metadataHost } from "../../lab/cloud/metadata";
import { labContainerd, prepareCniPlugins, waitFor } from "../../lab/nodes";
import { sha256 } from "../../components/text";
import { TestCluster } from "./support/test-cluster";

// Nodes may reach this host on any port. The servers that the test adds, they reach only through it.
const proxyHost = "downloads.lab.test:3128";
const proxyUrl = `http://u%40corp:p$w%5D%25n$HOME@${proxyHost}`;
const credentials = "u@corp:p$w]%n$HOME";
const ecr = "123456789012.dkr.ecr.eu-west-1.amazonaws.com";

/** The lab's cloud knows a caller by its address, as a VPC endpoint does. */
const directHosts = ["autoscaling.us-east-1.amazonaws.com", ec2Host, metadataHost];

const ecrAnswer = {
  apiVersion: "credentialprovider.kubelet.k8s.io/v1",
  kind: "CredentialProviderResponse",
  cacheKeyType: "Registry",
  auth: { [ecr]: { username: "AWS", password: "%s" } },
};
/** Its password is the proxy that it was given. */
const ecrProvider = `#!/bin/bash\nread -r _\nprintf '${JSON.stringify(ecrAnswer)}' "$HTTPS_PROXY"\n`;

describe("a site whose way out is a proxy", () => {
  const cluster = new TestCluster("closed-site", {
    proxy: {
      httpProxy: proxyUrl,
      noProxy: directHosts,
    },
    registryMirrors: { "quay.example": "mirror.site.test/quay" },
    scheduler: { extraArgs: { vmodule: "a$(B)$$c=2" } },
    containerd: labContainerd,
    downloads: {
      ecrCredentialProvider: { amd64: { url: "https://files.site.test/ecr", sha256: sha256(ecrProvider) } },
    },
    workerPools: { general: { count: 1 } },
  });
  const [tunnels, requests] = [[], []];
  const tunnelsTo = (host) => tunnels.filter((tunnel) => tunnel.host === host);

  before("start the site's servers, and pulumi up", async () => {
    const { fabric } = cluster.cloud;
    const proxy = [process.execPath, path.join(__dirname, "support/proxy.js"), fabric.nameserver, "3128"];
    createInterface(fabric.run(proxy, { reject: false }).stdout).on("line", (line) => tunnels.push(JSON.parse(line)));
    await fabric.serve({ names: ["files.site.test"] }, (_, response) => response.end(ecrProvider));
    await fabric.serve({ names: ["registry.site.test", "mirror.site.test", ecr] }, ({ headers, url }, response) => {
      requests.push({ host: headers.host, url, authorization: headers.authorization });
      const wantsLogin = headers.host === ecr && !headers.authorization;
      response.writeHead(wantsLogin ? 401 : 404, { "WWW-Authenticate": 'Basic realm="site"' }).end();
    });
    await cluster.up();
  });

  it("both nodes downloaded their files through the proxy, with its password intact", async () => {
    for (const host of [new URL((await prepareCniPlugins()).url).host, "files.site.test"]) {
      assert.equal(new Set(tunnelsTo(host).map(({ from }) => from)).size, 2);
    }
    assert.deepEqual([...new Set(tunnels.map((tunnel) => tunnel.credentials))], [credentials]);
  });

  it("Docker pulls through it, with a password that holds % and $", async () => {
    for (const machine of [cluster.controller(0), cluster.workers[0]]) {
      tunnels.length = requests.length = 0;
      await assert.rejects(machine.exec(["docker", "pull", "registry.site.test/app:1"]));
      assert.equal(tunnelsTo("registry.site.test")[0].credentials, credentials);
      assert.ok(requests.some(({ url }) => url === "/v2/app/manifests/1"));
    }
  });

  it("a pod's image is pulled from ECR through it, with the credential provider's password", async () => {
    const spec = { containers: [{ name: "app", image: `${ecr}/app:1` }] };
    await cluster.apply({ apiVersion: "v1", kind: "Pod", metadata: { name: "from-ecr" }, spec });
    const { authorization } = await waitFor("a pull with a password", { seconds: 90 }, async () =>
      requests.find((request) => request.host === ecr && request.authorization),
    );
    assert.equal(authorization, `Basic ${btoa(`AWS:${proxyUrl}`)}`);
    assert.equal(tunnelsTo(ecr)[0].credentials, credentials);
  });

  it("containerd's client asks a registry's mirror, under its folder", async () => {
    const pull = ["ctr", "images", "pull", "--hosts-dir", "/etc/containerd/certs.d", "quay.example/team/app:1"];
    await assert.rejects(cluster.workers[0].exec(["env", `HTTPS_PROXY=${proxyUrl}`, ...pull]));
    const asked = requests.find(({ host }) => host === "mirror.site.test");
    assert.equal(asked.url, "/v2/quay/team/app/manifests/1?ns=quay.example");
  });

  it("an extra argument that holds $ reaches its static pod as it was typed", async () => {
    const controller = cluster.controller(0);
    const id = await controller.exec(["pgrep", "--exact", "kube-scheduler"]);
    assert.ok((await controller.exec(["cat", `/proc/${id}/cmdline`])).split("\0").includes("--vmodule=a$(B)$$c=2"));
  });

  it("a new password reaches the running controller's Docker", async () => {
    const controller = cluster.controller(0);
    cluster.args.proxy.httpProxy = `http://u%40corp:second$1@${proxyHost}`;
    cluster.args.workerPools = {};
    await cluster.up();
    assert.equal(cluster.controller(0), controller);
    tunnels.length = 0;
    await assert.rejects(controller.exec(["docker", "pull", "registry.site.test/app:1"]));
    assert.equal(tunnelsTo("registry.site.test")[0].credentials, "u@corp:second$1");
  });

  it("its password is in no plain part of the state", async () => {
    assert.doesNotMatch(JSON.stringify(await cluster.stack.export()), /40corp/);
  });
});
