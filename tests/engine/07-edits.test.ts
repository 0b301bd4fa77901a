import assert from "node:assert/strict";
import { Step } from "../../lab/engine";
import { fetchBootObjects, userDataOfTemplates } from "./support/boot-objects";
import { Cluster, sharedCluster } from "./support/cluster";
import { unfold } from "./support/unfold";

/** A component's update only records its new arguments. */
const isReal = ({ type }: Step) => !type.startsWith("pulumi-lokomotive:");

describe("editing a cluster", () => {
  let cluster: Cluster;
  before(async () => (cluster = await sharedCluster()));

  describe("with a new label on one pool", () => {
    let steps: Step[];
    before(async () => {
      cluster.args.workerPools.general.labels.tier = "api";
      await cluster.configure();
      ({ steps } = await cluster.stack.up({ skipPreview: true }));
    });

    it("touches that pool alone, and starts one refresh of its group", async () => {
      assert.deepEqual(
        steps.filter(isReal).filter(({ name }) => !name.includes("/general")),
        [],
      );
      for (const { AutoScalingGroupName } of (await cluster.aws.autoScaling.describeAutoScalingGroups({}))
        .AutoScalingGroups) {
        const { InstanceRefreshes } = await cluster.aws.autoScaling.describeInstanceRefreshes({ AutoScalingGroupName });
        assert.equal(InstanceRefreshes.length, AutoScalingGroupName.includes("general") ? 1 : 0, AutoScalingGroupName);
      }
    });

    it("leaves every URL of the old version and of the new resolving to its hash", async () => {
      const tiers = [];
      for (const userData of await userDataOfTemplates(cluster.aws, /general/)) {
        tiers.push(/tier=(\w+)/.exec(unfold(await fetchBootObjects(cluster.aws, userData)))[1]);
      }
      assert.deepEqual(tiers.sort(), ["api", "web"]);
    });
  });

  describe("with an edit that cannot be made", () => {
    after(async () => {
      await cluster.configure();
      await cluster.stack.up({ skipPreview: true });
    });

    const refusals = [
      {
        edit: "3 controllers to 1, before etcd has formed",
        changes: { controllers: { count: 1 } },
        message: /controllers\.count: cannot change before etcd has first formed/,
        // For the controllers' addresses. No node is given them.
        isExpected: ({ type }) => /^tls:.*Cert/.test(type),
      },
      {
        edit: "a new podCidr",
        changes: { network: { podCidr: "10.64.0.0/16" } },
        message: /network\.podCidr: .*10\.64\.0\.0\/16.*10\.2\.0\.0\/16/,
      },
    ];
    for (const { edit, changes, message, isExpected = () => false } of refusals) {
      it(`refuses in a preview, and changes nothing in AWS without one: ${edit}`, async () => {
        const before = await cluster.snapshot();
        await cluster.configure(changes);
        const options = { expectFailure: true, timeoutSeconds: 300 };
        const preview = await cluster.stack.preview(options);
        const up = await cluster.stack.up({ ...options, skipPreview: true });
        for (const { exitCode, output } of [preview, up]) {
          assert.notEqual(exitCode, 0);
          assert.match(output, message);
        }
        assert.deepEqual(
          up.steps.filter((step) => isReal(step) && !isExpected(step)),
          [],
        );
        assert.deepEqual(await cluster.snapshot(), before);
      });
    }
  });
});
