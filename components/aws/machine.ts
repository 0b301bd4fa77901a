// What a controller's instance and a pool's launch template have in common.
import * as pulumi from "@pulumi/pulumi";
import type { PoolSpec } from "../cluster/schema";
import type { AwsContext } from "./args";
import { AWS_DEFAULTS } from "./schema";

export const GP3_BASELINE = { iops: 3000, throughput: 125 };

export interface RootDisk {
  volumeType: string;
  volumeSize: number;
  iops?: number;
  throughput?: number;
  kmsKeyId?: pulumi.Input<string>;
}

export function rootDisk({ diskKeyArn }: AwsContext, pool: PoolSpec): RootDisk {
  const { diskType = "gp3", diskSize = AWS_DEFAULTS.diskSize } = pool;
  // A controller's disk is changed in place, and would keep its old figures when the arguments go.
  const baseline = "schedulable" in pool && diskType === "gp3" ? GP3_BASELINE : undefined;
  return {
    volumeType: diskType,
    volumeSize: diskSize,
    iops: pool.diskIops ?? baseline?.iops,
    throughput: pool.diskThroughput ?? baseline?.throughput,
    kmsKeyId: diskKeyArn,
  };
}

export function securityGroupsOf({ securityGroupId }: AwsContext, pool: PoolSpec): pulumi.Output<string[]> {
  return pulumi
    .output({ own: securityGroupId, others: pool.securityGroupIds ?? [] })
    .apply(({ own, others }) => [...new Set([own, ...others.toSorted()])]);
}
