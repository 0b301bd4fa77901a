// The engine shows a policy pack each resource before it makes it. So the facts are a resource, and machines wait for it.
import * as pulumi from "@pulumi/pulumi";
import { allPools, type ClusterSpec, type PoolsSpec } from "../cluster/schema";
import { typeToken } from "../engine/naming";

/** The paths of the pools that each cluster's own audit has covered. */
const covered = new WeakMap<pulumi.Resource, Set<string>>();

function register(name: string, facts: pulumi.Inputs, parent: pulumi.Resource): pulumi.Output<unknown> {
  return new pulumi.ComponentResource(typeToken("Audit"), name, facts, { parent }).urn;
}

/**
 * Resolves once every policy pack has seen the cluster and all its pools.
 * @param zoneCount The zones that the controllers can take, where the platform has zones.
 */
export function auditCluster(
  name: string,
  spec: ClusterSpec,
  cluster: pulumi.Resource,
  zoneCount?: pulumi.Input<number>,
): pulumi.Output<unknown> {
  covered.set(cluster, new Set(allPools(spec).map(([path]) => path)));
  return register(name, { clusterName: spec.clusterName, zoneCount }, cluster);
}

export interface PoolAudit {
  spec: PoolsSpec;
  /** `controllers`, or `workerPools.NAME`. */
  path: string;
  /** The marks of its cluster. */
  tags?: Record<string, string>;
  /** The pool's own parent. */
  parent?: pulumi.Resource;
}

/** The same for a pool on AWS that stands apart from its cluster. For one of a cluster's own it does nothing. */
export function auditPool(
  name: string,
  { path, tags, parent }: PoolAudit,
  pool: pulumi.Resource,
): pulumi.Input<unknown> {
  if (parent && covered.get(parent)?.has(path)) return undefined;
  return register(name, { clusterName: tags?.["pulumi-lokomotive/cluster"] }, pool);
}
