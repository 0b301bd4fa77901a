import assert from "node:assert/strict";
import { waitFor } from "../../lab/nodes";
import { controllerIndex, TestCluster } from "./support/test-cluster";

const missingImage = "registry.lab.test/missing/kubelet:1";

describe("a cluster that cannot come up", () => {
  const cluster = new TestCluster("failures", {
    readyTimeout: "1m",
    images: { kubelet: missingImage },
    workerPools: { general: { count: 1, drainTimeout: "30s" } },
  });
  // The program exports `kubeconfig`, and running out of time throws even so.
  const failingUp = async (): Promise<string> => {
    const { exitCode, output } = await cluster.up({ expectFailure: true, timeoutSeconds: 480 });
    assert.notEqual(exitCode, 0);
    assert.doesNotMatch(output, /PRIVATE KEY|\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
    return output;
  };
  let restorePermission: () => Promise<unknown>;

  it("without s3:GetObject, up fails, and names the silent node, the likely cause and its console", async () => {
    const { iam } = cluster.aws;
    const { fleet } = cluster.cloud;
    const removePermission = async () => {
      const { profile } = await waitFor("the controller's instance", { seconds: 300 }, () =>
        fleet.instances.find((instance) => controllerIndex(instance) === 0),
      );
      const [{ RoleName }] = (await iam.getInstanceProfile({ InstanceProfileName: profile })).InstanceProfile.Roles;
      const [PolicyName] = (await iam.listRolePolicies({ RoleName })).PolicyNames;
      const policy = decodeURIComponent((await iam.getRolePolicy({ RoleName, PolicyName })).PolicyDocument);
      const put = (PolicyDocument: string) => iam.putRolePolicy({ RoleName, PolicyName, PolicyDocument });
      await put(policy.replace("s3:GetObject", "s3:GetObjectTagging"));
      restorePermission = () => put(policy);
      fleet.holdStart = () => false;
    };
    fleet.holdStart = () => true;
    const [output] = await Promise.all([failingUp(), removePermission()]);

    const controller = cluster.controller(0);
    assert.match(output, new RegExp(`controller-0 \\(${controller.name}\\) has never reported.*access to the bucket`));
    assert.match(output, new RegExp(`aws ec2 get-console-output .*--instance-id ${controller.name}`));
    assert.match(controller.console(), /AccessDenied/);
    assert.ok(controller.boots > 1, "Ignition is tried again");
  });

  it("with the permission back but an image missing, the next up fails with the node's own error", async () => {
    await restorePermission();
    const output = await failingUp();
    const { name } = cluster.controller(0);
    assert.match(output, new RegExp(`controller-0 \\(${name}\\) .*kubelet.*${missingImage}`));
  });

  it("deletionProtection: false, one up and destroy leave nothing", async () => {
    cluster.args.deletionProtection = false;
    await cluster.up({ expectFailure: true });
    await cluster.stack.destroy();

    assert.deepEqual(await cluster.stack.export(), []);
    const { autoScaling, ec2, elb, iam, s3 } = cluster.aws;
    const alive = { Filters: [{ Name: "instance-state-name", Values: ["pending", "running", "stopped"] }] };
    const left = {
      instances: (await ec2.describeInstances(alive)).Reservations,
      volumes: (await ec2.describeVolumes({})).Volumes,
      addresses: (await ec2.describeAddresses({})).Addresses,
      vpcs: (await ec2.describeVpcs({})).Vpcs.filter((vpc) => !vpc.IsDefault),
      templates: (await ec2.describeLaunchTemplates({})).LaunchTemplates,
      groups: (await autoScaling.describeAutoScalingGroups({})).AutoScalingGroups,
      balancers: (await elb.describeLoadBalancers({})).LoadBalancers,
      targetGroups: (await elb.describeTargetGroups({})).TargetGroups,
      roles: (await iam.listRoles({})).Roles,
      buckets: (await s3.listBuckets({})).Buckets,
    };
    assert.deepEqual(
      Object.entries(left).filter(([, found]) => found?.length),
      [],
    );
    await waitFor("the machines to go", { seconds: 150 }, () => cluster.cloud.fleet.instances.length === 0);
  });
});
