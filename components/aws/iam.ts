import * as pulumi from "@pulumi/pulumi";
import type { Tags } from "../cluster/resolve";
import { after } from "../engine/ordering";
import { poolPrefix, PREFIXES, workerReportPrefix } from "./bucket-layout";
import type { Location } from "./context";
import { aws } from "./sdk";

const allow = (Action: string[], Resource: string[]): object => ({ Effect: "Allow", Action, Resource });
const policy = (...Statement: object[]): string => JSON.stringify({ Version: "2012-10-17", Statement });

function objects({ partition }: Location, bucket: string, ...prefixes: string[]): string[] {
  return prefixes.map((prefix) => `arn:${partition}:s3:::${bucket}/${prefix}*`);
}

export function controllerPolicy(location: Location, bucket: string, kmsKeyArn: string): string {
  return policy(
    allow(["s3:GetObject"], objects(location, bucket, PREFIXES.scripts, PREFIXES.controllers, PREFIXES.members)),
    allow(["s3:PutObject"], objects(location, bucket, PREFIXES.heartbeats, PREFIXES.members)),
    // Without it a missing member record answers 403, and an empty member could not tell that it is new.
    allow(["s3:ListBucket"], [`arn:${location.partition}:s3:::${bucket}`]),
    allow(["kms:Decrypt"], [kmsKeyArn]),
    // For the cloud controller manager, and for the pools' state in heartbeats. None can be narrowed to a resource.
    allow(["ec2:DescribeInstances", "ec2:DescribeAvailabilityZones", "ec2:DescribeInstanceTopology"], ["*"]),
    allow(["autoscaling:DescribeTags", "autoscaling:DescribeInstanceRefreshes"], ["*"]),
  );
}

export function workerPolicy(location: Location, bucket: string, pool: string, group: string): string {
  const { partition, region } = location;
  return policy(
    allow(["s3:GetObject"], objects(location, bucket, PREFIXES.scripts, poolPrefix(pool))),
    allow(["s3:PutObject"], objects(location, bucket, workerReportPrefix(pool))),
    allow(
      ["autoscaling:CompleteLifecycleAction"],
      [`arn:${partition}:autoscaling:${region}:*:autoScalingGroup:*:autoScalingGroupName/${group}`],
    ),
  );
}

export interface NodeRole {
  roleName: pulumi.Output<string>;
  /** Known to its users only once the policy is in place: Ignition does not retry a 403. */
  instanceProfile: pulumi.Output<string>;
}

export function createNodeRole(
  name: string,
  args: {
    cloudName: pulumi.Output<string>;
    location: pulumi.Output<Location>;
    policy: pulumi.Output<string>;
    tags: Tags;
  },
  parent: pulumi.Resource,
): NodeRole {
  const assumeRolePolicy = args.location.apply(({ partition, dnsSuffix }) => {
    const Service = partition === "aws-cn" ? `ec2.${dnsSuffix}` : "ec2.amazonaws.com";
    return policy({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service } });
  });
  const identity = { name: args.cloudName, tags: args.tags };
  const role = new aws.iam.Role(name, { ...identity, assumeRolePolicy }, { parent });
  const rights = new aws.iam.RolePolicy(name, { name: "node", role: role.name, policy: args.policy }, { parent });
  const profile = new aws.iam.InstanceProfile(name, { ...identity, role: role.name }, { parent });
  return { roleName: role.name, instanceProfile: after([rights], profile.name) };
}
