import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { allOf } from "../../../engine/internals";
import { childName } from "../../../engine/naming";
import { aws } from "../../../engine/sdks";
import { shielded } from "../../../engine/shield";
import type { Tags } from "../../../spec/resolve";
import { base64, fingerprint } from "../../../text";
import { METADATA_OPTIONS, named } from "../common/context";
import type { Image } from "../common/image";
import { rootDisk, securityGroupsOf } from "../common/machine";
import type { AwsContext } from "../spec/args";
import type { AwsWorkers } from "../spec/schema";
import type { PoolUpdates } from "./pool-updates";

export interface LaunchTemplateArgs {
  cloudName: pulumi.Output<string>;
  context: AwsContext;
  pool: AwsWorkers;
  image: Image;
  instanceProfile: pulumi.Output<string>;
  userData: pulumi.Output<string>;
  tags: Tags;
  updates: PoolUpdates;
}

export interface TemplateVersion {
  id: pulumi.Output<string>;
  version: pulumi.Output<number>;
  /** Changes with every version. Unlike that, it is known in a preview. */
  hash: pulumi.Output<string>;
}

/** Each new version of it replaces the pool's workers. */
export function createLaunchTemplate(
  name: string,
  { cloudName, context, pool, image, instanceProfile, userData, tags, updates }: LaunchTemplateArgs,
  opts: pulumi.CustomResourceOptions,
): TemplateVersion {
  const machine = {
    imageId: image.id,
    iamInstanceProfile: { name: instanceProfile },
    vpcSecurityGroupIds: securityGroupsOf(context, pool),
    userData: userData.apply(base64),
    metadataOptions: METADATA_OPTIONS,
    blockDeviceMappings: [
      {
        deviceName: image.rootDevice,
        ebs: { ...rootDisk(context, pool), encrypted: "true", deleteOnTermination: "true" },
      },
    ],
  };
  const machineHash = pulumi.output(machine).apply(fingerprint);
  // New tags alone must not make a version. They wait here until the machine changes, which replaces this record.
  const heldTags = shielded(
    random.RandomId,
    childName(name, "disk-tags"),
    { byteLength: 1, prefix: machineHash, keepers: named(tags, cloudName) },
    { ...opts, ignoreChanges: ["keepers"] },
  ).keepers.apply((keepers) => keepers ?? {});
  const tagSpecifications = ["volume", "network-interface"].map((resourceType) => ({ resourceType, tags: heldTags }));
  // Another description makes another version, with which the group is updated and its refresh started again.
  const description = updates.retries.apply((retries) => (retries > 0 ? `Retry ${retries}` : undefined));
  const template = shielded(
    aws.ec2.LaunchTemplate,
    name,
    { name: cloudName, description, ...machine, tagSpecifications, tags },
    { ...opts, dependsOn: allOf(opts.dependsOn, updates.start(machineHash, opts)) },
  );
  return {
    id: template.id,
    version: template.latestVersion,
    hash: pulumi.unsecret(pulumi.output([machineHash, description]).apply(fingerprint)),
  };
}
