// A pool's arguments with AWS's defaults filled in.
import type { Architecture } from "../../../versions";
import { architectureOf } from "./instance-types";
import { AWS_DEFAULTS, type AwsPool, type AwsWorkers } from "./schema";

const DEFAULT_ARM_TYPE = "t4g.medium";

export function instanceTypesOf(pool: AwsPool): string[] {
  const given = pool.role === "controller" ? pool.instanceType && [pool.instanceType] : pool.instanceTypes;
  const isArm = pool.os.architecture === "arm64";
  return given || [isArm ? DEFAULT_ARM_TYPE : AWS_DEFAULTS.instanceType];
}

/** The types decide where they can, so that one pool may differ from the cluster's `os.architecture`. */
export function poolArchitecture(pool: AwsPool): Architecture {
  const fromTypes = instanceTypesOf(pool).map(architectureOf).find(Boolean);
  return fromTypes ?? pool.os.architecture ?? "amd64";
}

export function poolSize({ count = 1, minSize, maxSize }: AwsWorkers): { minSize: number; maxSize: number } {
  return { minSize: minSize ?? count, maxSize: maxSize ?? count };
}

/** The share of a pool that an instance refresh replaces at once. AWS takes a whole percentage, and rounds its result up. */
export function surgePercentage(pool: AwsWorkers): number {
  if (pool.maxUnavailable === undefined) return 10;
  return Math.min(100, Math.max(1, Math.floor((100 * pool.maxUnavailable) / Math.max(1, poolSize(pool).maxSize))));
}

export const GP3_BASELINE = { iops: 3000, throughput: 125 };
