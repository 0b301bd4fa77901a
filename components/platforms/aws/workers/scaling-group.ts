import type * as sdk from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { childName } from "../../../engine/naming";
import { aws } from "../../../engine/sdks";
import { shielded } from "../../../engine/shield";
import type { Tags } from "../../../spec/resolve";
import { sortedEntries } from "../../../text";
import { forEachArn } from "../common/attachments";
import { named, owned } from "../common/context";
import type { AwsContext } from "../spec/args";
import { autoscalerTags } from "../spec/autoscaler-tags";
import { poolSize, surgePercentage } from "../spec/pool-shape";
import type { AwsWorkers } from "../spec/schema";
import type { TemplateVersion } from "./launch-template";

export interface ScalingGroupArgs {
  cloudName: pulumi.Output<string>;
  context: AwsContext;
  pool: AwsWorkers;
  instanceTypes: string[];
  subnetIds: AwsContext["subnetIds"];
  template: TemplateVersion;
  tags: Tags;
  protect: boolean;
}

/**
 * Long enough for a boot that IAM's lag makes Flatcar repeat. An edit must first cancel a running instance refresh, which
 * waits for the workers that this hook holds, and the provider gives that 15 minutes.
 */
const LAUNCH_HOOK = {
  name: "launch",
  lifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING",
  heartbeatTimeout: 720,
  defaultResult: "ABANDON",
};

const terminateHook = (drainSeconds: number): typeof LAUNCH_HOOK => ({
  name: "terminate",
  lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
  heartbeatTimeout: drainSeconds + 60,
  defaultResult: "CONTINUE",
});

function groupTags({
  cloudName,
  context: { clusterId },
  pool,
  tags,
}: ScalingGroupArgs): pulumi.Output<{ key: string; value: string; propagateAtLaunch: boolean }[]> {
  const labels = pulumi.output(pool.minSize === 0 ? pool.labels : {}) as Tags;
  return pulumi.all([owned(named(tags, cloudName), clusterId), clusterId, labels]).apply(([shared, id, known]) =>
    sortedEntries({ ...autoscalerTags(id, pool, known), ...shared }).map(([key, value]) => ({
      key,
      value,
      propagateAtLaunch: key in shared,
    })),
  );
}

export function createScalingGroup(
  name: string,
  args: ScalingGroupArgs,
  parent: pulumi.Resource,
): sdk.autoscaling.Group {
  const { context, pool, template, protect } = args;
  const size = poolSize(pool);
  const { drainSeconds } = pool;
  const hooks = [LAUNCH_HOOK, terminateHook(drainSeconds)];
  const group = shielded(
    aws.autoscaling.Group,
    name,
    {
      name: args.cloudName,
      ...size,
      // Left to the autoscaler where the size is a range.
      desiredCapacity: pool.minSize === undefined ? size.minSize : undefined,
      vpcZoneIdentifiers: args.subnetIds,
      serviceLinkedRoleArn: context.autoScalingRoleArn,
      mixedInstancesPolicy: {
        launchTemplate: {
          // By number: with $Latest the group would show no change, and nothing would roll.
          launchTemplateSpecification: { launchTemplateId: template.id, version: template.version.apply(String) },
          overrides: args.instanceTypes.map((instanceType) => ({ instanceType })),
        },
        instancesDistribution: {
          // Spelt out, or the group would keep its base when the argument goes.
          onDemandBaseCapacity: pool.onDemandBase ?? 0,
          onDemandPercentageAboveBaseCapacity: pool.spot ? 0 : 100,
          spotAllocationStrategy: "price-capacity-optimized",
          spotMaxPrice: pool.spotMaxPrice,
        },
      },
      // Launches before it terminates. The launch hook holds each step until the new Node is Ready.
      instanceRefresh: {
        strategy: "Rolling",
        preferences: {
          minHealthyPercentage: 100,
          maxHealthyPercentage: 100 + surgePercentage(pool),
          instanceWarmup: "0",
        },
      },
      // It would end busy workers after each of the autoscaler's scale-downs.
      suspendedProcesses: pool.minSize === undefined ? undefined : ["AZRebalance"],
      initialLifecycleHooks: hooks,
      // The pool's gate waits instead, and can say what is wrong.
      waitForCapacityTimeout: "0",
      tags: groupTags(args),
    },
    // The first machines need their hooks from the start, but only the resources below can change one.
    { parent, protect, ignoreChanges: ["initialLifecycleHooks"], customTimeouts: { delete: `${drainSeconds + 900}s` } },
  );
  const autoscalingGroupName = group.name;
  for (const hook of hooks) {
    // Pulumi would delete both before the group. The workers of a removed pool need the second, to drain.
    const retainOnDelete = hook !== LAUNCH_HOOK;
    new aws.autoscaling.LifecycleHook(
      childName(name, hook.name),
      { ...hook, autoscalingGroupName },
      { parent, protect, retainOnDelete },
    );
  }

  const join = (key: string, lbTargetGroupArn: pulumi.Input<string>): unknown =>
    new aws.autoscaling.Attachment(childName(name, key), { autoscalingGroupName, lbTargetGroupArn }, { parent });
  forEachArn(pool.targetGroupArns, join);
  if (context.ingress?.pools.includes(pool.name)) {
    for (const [route, arn] of Object.entries(context.ingress.targetGroupArns)) join(`ingress-${route}`, arn);
  }
  return group;
}
