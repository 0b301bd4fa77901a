// A pool's arguments with AWS's defaults filled in.
import { mergedOs } from "../cluster/resolve";
import type { ControllersSpec, PoolSpec, SettingsSpec, WorkerPoolSpec } from "../cluster/schema";
import type { Architecture } from "../node/settings";
import { architectureOf } from "./instance-types";
import { AWS_DEFAULTS } from "./schema";

const DEFAULT_ARM_TYPE = "t4g.medium";

export function instanceTypesOf(cluster: SettingsSpec, pool: PoolSpec): string[] {
  const given = "schedulable" in pool ? pool.instanceType && [pool.instanceType] : pool.instanceTypes;
  const isArm = mergedOs(cluster.os, pool.os).architecture === "arm64";
  return given || [isArm ? DEFAULT_ARM_TYPE : AWS_DEFAULTS.instanceType];
}

/** The types decide where they can, so that one pool may differ from the cluster's `os.architecture`. */
export function poolArchitecture(cluster: SettingsSpec, pool: PoolSpec): Architecture {
  const fromTypes = instanceTypesOf(cluster, pool).map(architectureOf).find(Boolean);
  return fromTypes ?? mergedOs(cluster.os, pool.os).architecture ?? "amd64";
}

export function poolSize({ count = 1, minSize, maxSize }: WorkerPoolSpec): { minSize: number; maxSize: number } {
  return { minSize: minSize ?? count, maxSize: maxSize ?? count };
}

export function controllerNames({ count = 1 }: ControllersSpec): string[] {
  return Array.from({ length: count }, (_, index) => `controller-${index}`);
}
