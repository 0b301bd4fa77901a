import assert from "node:assert/strict";
import path from "node:path";
import { Stack } from "../../lab/engine";
import { inventory, listNodes, LocalAws, readObject } from "../../lab/local-aws";
import { scratchFolder, startAws } from "./support/cluster";
import { unfold } from "./support/unfold";

describe("explicit providers, with the default ones disabled", () => {
  let aws: LocalAws;
  let stack: Stack;
  before(async () => {
    aws = await startAws();
    stack = await Stack.create({ aws, folder: scratchFolder(), project: path.join(__dirname, "explicit-providers") });
    await stack.setConfig({ "pulumi:disable-default-providers": ["*"] });
  });

  it("serve every resource of a preview @ci", async () => {
    const { steps } = await stack.preview();
    const providers = steps.filter(({ type }) => type.startsWith("pulumi:providers:")).map(({ name }) => name);
    assert.deepEqual(providers.sort(), ["ireland", "random", "tls"]);
    assert.ok(steps.some(({ type }) => type === "aws:autoscaling/group:Group"));
  });

  it("build the cluster in the provider's region, and nothing in the default one", async () => {
    const before = await inventory(aws);
    await stack.up({ skipPreview: true });
    const global = { roles: [], instanceProfiles: [], buckets: [], openIdProviders: [] };
    assert.deepEqual({ ...(await inventory(aws)), ...global }, before);

    const ireland = LocalAws.connect({ ...aws.address, region: "eu-west-1" });
    const nodes = await listNodes(ireland);
    assert.equal(nodes.length, 2);
    for (const node of nodes) {
      assert.match(node.zone, /^eu-west-1/);
      assert.match(unfold(await readObject(ireland, node.configUrl)), /^AWS_REGION=eu-west-1$/m);
    }
    assert.deepEqual((await stack.preview()).steps, []);
  });
});
