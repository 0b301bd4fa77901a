// What the package's own output must keep to, as users' snippets and settings must.
import assert from "node:assert/strict";
import { KubernetesTls } from "../../../components";
import { parseSnippet } from "../../../components/ignition/snippets";
import { FILES, FOLDERS } from "../../../components/versions";
import { MockStack, tenLineStack } from "../support/mock-stack";

describe("the package's own output", () => {
  let built;
  before(async () => (built = (await tenLineStack()).update));

  it("passes the rules for snippets: nothing under /usr, and no file that could exist already", () => {
    for (const node of ["controller-2", "general"]) {
      const config = built.config(node);
      assert.deepEqual(parseSnippet(JSON.stringify(config), node).problems, []);
      assert.ok(config.storage.files.every(({ overwrite }) => overwrite));
    }
  });

  it("has no pod and no kubelet look for plugins under /usr", () => {
    const files = built.files("controller-2");
    const manifests = Object.keys(files).filter((name) => name.endsWith(".yaml"));
    assert.doesNotMatch(manifests.map((name) => files[name]).join(), /path: \/usr|\/usr\/libexec/);
    assert.ok(files[FILES.kubeletConfig].includes(`volumePluginDir: ${FOLDERS.volumePlugins}`));
    assert.ok(
      files[`${FOLDERS.staticPods}/kube-controller-manager.yaml`].includes(`-plugin-dir=${FOLDERS.volumePlugins}`),
    );
  });

  it("certifies the API for the first address of a Services' range that does not begin at .0", async () => {
    const names = { apiHosts: [], serviceCidr: "10.3.0.128/25", clusterDomain: "cluster.local" };
    const { all } = await new MockStack().run(() => new KubernetesTls("a", names));
    const addresses = all("CertRequest").flatMap(({ inputs }) => inputs.ipAddresses ?? []);
    assert.deepEqual(addresses.sort(), ["10.3.0.129", "127.0.0.1"]);
  });
});
