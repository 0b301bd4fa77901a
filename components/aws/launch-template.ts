import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import type { Tags } from "../cluster/resolve";
import type { WorkerPoolSpec } from "../cluster/schema";
import { childName } from "../engine/naming";
import { base64, fingerprint } from "../text";
import type { AwsContext } from "./args";
import { METADATA_OPTIONS, named } from "./context";
import type { Image } from "./image";
import { rootDisk, securityGroupsOf } from "./machine";
import { aws } from "./sdk";

export interface LaunchTemplateArgs {
  cloudName: pulumi.Output<string>;
  context: AwsContext;
  pool: WorkerPoolSpec;
  image: Image;
  instanceProfile: pulumi.Output<string>;
  userData: pulumi.Output<string>;
  tags: Tags;
}

export interface TemplateVersion {
  id: pulumi.Output<string>;
  version: pulumi.Output<number>;
}

/** Each new version of it replaces the pool's workers. */
export function createLaunchTemplate(
  name: string,
  { cloudName, context, pool, image, instanceProfile, userData, tags }: LaunchTemplateArgs,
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
  // New tags alone must not make a version. They wait here until the machine changes, which replaces this record.
  const heldTags = new random.RandomId(
    childName(name, "disk-tags"),
    { byteLength: 1, prefix: pulumi.output(machine).apply(fingerprint), keepers: named(tags, cloudName) },
    { ...opts, ignoreChanges: ["keepers"] },
  ).keepers.apply((keepers) => keepers ?? {});
  const tagSpecifications = ["volume", "network-interface"].map((resourceType) => ({ resourceType, tags: heldTags }));
  const template = new aws.ec2.LaunchTemplate(name, { name: cloudName, ...machine, tagSpecifications, tags }, opts);
  return { id: template.id, version: template.latestVersion };
}
