import type { z } from "zod";
import * as is from "../cluster/fields";
import { input } from "../cluster/outputs";

const id = (prefix: string): z.ZodType<string> =>
  is.lowerCase(new RegExp(`^${prefix}-[0-9a-z]+$`), `an id that begins with ${prefix}-`);

export const imageId = id("ami");

const unique = <T>(items: T[]): T[] => [...new Set(items)];
const instanceType = is.lowerCase(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, "an instance type, such as m7i.large");
const revision = is.integer(0, 1_000_000);
const subnetIds = input(is.list(input(id("subnet")), 16)).optional();

export const awsPoolFields = {
  // Flatcar's own partitions take 9 GiB, and a volume may not be smaller than its image.
  diskSize: is.integer(16, 16384).optional(),
  revision: revision.optional(),
};

export const awsControllerFields = {
  instanceType: instanceType.optional(),
  etcdVolumeSize: is.integer(10, 16384).optional(),
  instanceRevisions: is.map(is.lowerCase(/^controller-[0-4]$/, "a name such as controller-0"), revision, 5).optional(),
};

export const awsWorkerFields = {
  minSize: is.integer(0, 5000).optional(),
  maxSize: is.integer(0, 5000).optional(),
  instanceTypes: is.list(instanceType, 40).transform(unique).optional(),
  spot: is.flag.optional(),
};

export const awsSchema = is.section({
  vpcCidr: is.cidr(16, 21, " for a VPC with a balancer's subnet in each zone").optional(),
  availabilityZones: is
    .list(is.lowerCase(/^[a-z]{2,}(-[a-z]+)+-\d+[a-z]$/, "a zone, such as eu-west-1a"), 5)
    .transform(unique)
    .optional(),
  singleNatGateway: is.flag.optional(),
  vpcId: input(id("vpc")).optional(),
  privateSubnetIds: subnetIds,
  publicSubnetIds: subnetIds,
  internalApi: is.flag.default(false),
  // A security group holds 60 rules, and the nodes need some.
  apiAllowedCidrs: input(is.list(input(is.sourceRange), 50)).default(["0.0.0.0/0"]),
  sshAllowedCidrs: is.list(is.sourceRange, 40).transform(unique).default([]),
});

export type AwsSpec = z.output<typeof awsSchema>;

export const AWS_DEFAULTS = { vpcCidr: "10.0.0.0/16", instanceType: "t3.medium", diskSize: 40, etcdVolumeSize: 20 };
