// The engine shows a policy pack each resource before it makes it. So the facts are a resource, and machines wait for it.
import { X509Certificate } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { allPools, type ClusterSpec, type PoolsSpec } from "../cluster/schema";
import { hoursOf } from "../pki/lifetimes";
import { isController, machinesOf } from "../ssh/machines";
import { mapValues } from "../text";
import { collectAwsPools, collectMachines, type Eventual } from "./collect";
import { AUDIT_TYPE, type ClusterFacts, type Facts, type OwnCa } from "./facts";
import { collectSurroundings, poolAttachments } from "./surroundings";

/** The paths of the pools that each cluster's own audit has covered. */
const covered = new WeakMap<pulumi.Resource, Set<string>>();

/** What follows from a secret is not one itself, and a diff should show it. */
function plain(value: unknown): unknown {
  if (pulumi.Output.isInstance(value)) return pulumi.unsecret(value);
  if (Array.isArray(value)) return value.map(plain);
  return typeof value === "object" && value !== null ? mapValues(value as Record<string, unknown>, plain) : value;
}

function register(name: string, facts: Eventual<Facts>, parent: pulumi.Resource): pulumi.Output<unknown> {
  // These repeat arguments word for word, and so stay as secret as those are.
  const { openings, attachments, images, ...derived } = facts as Facts;
  const inputs = { ...(plain(derived) as pulumi.Inputs), openings, attachments, images };
  return new pulumi.ComponentResource(AUDIT_TYPE, name, inputs, { parent }).urn;
}

function describeCa(pem: string): OwnCa {
  const { publicKey, validFrom, validTo } = new X509Certificate(pem);
  const { modulusLength, namedCurve = "" } = publicKey.asymmetricKeyDetails ?? {};
  return {
    algorithm: publicKey.asymmetricKeyType ?? "",
    bits: modulusLength ?? Number(/\d{3}/.exec(namedCurve)?.[0] ?? 0),
    hours: Math.floor((Date.parse(validTo) - Date.parse(validFrom)) / 3_600_000),
  };
}

function clusterFacts(spec: ClusterSpec, zoneCount?: pulumi.Input<number>): Eventual<ClusterFacts> {
  const { enabled, retentionDays, deleteOnDestroy, store } = spec.backups;
  const { validity, adminValidity, caValidity, ca } = spec.certificates;
  return {
    kubernetesVersion: spec.kubernetesVersion,
    controllerCount: machinesOf(spec).filter(isController).length,
    zoneCount,
    hasFirewall: !spec.bareMetal || spec.bareMetal.privateCidrs !== undefined,
    deletionProtection: spec.deletionProtection,
    skipsHealthChecks: spec.unsafeSkipControllerHealthChecks,
    backups: {
      enabled,
      retentionDays,
      deleteOnDestroy,
      leavesTheControllers: spec.aws !== undefined || store !== undefined,
      inTheClear: pulumi.output(store?.endpoint ?? "").apply((endpoint) => endpoint.startsWith("http:")),
    },
    hours: {
      validity: hoursOf(validity),
      adminValidity: adminValidity === undefined ? undefined : hoursOf(adminValidity),
      caValidity: hoursOf(caValidity),
    },
    ownCa: ca && pulumi.output(ca.certificate).apply(describeCa),
  };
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
  const pools = allPools(spec);
  covered.set(cluster, new Set(pools.map(([path]) => path)));
  const facts = {
    clusterName: spec.clusterName,
    cluster: clusterFacts(spec, zoneCount),
    ...(spec.aws ? collectAwsPools(spec, pools) : collectMachines(`The cluster "${name}"`, spec)),
    ...collectSurroundings(spec, pools),
  };
  return register(name, facts, cluster);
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
  { spec, path, tags, parent }: PoolAudit,
  pool: pulumi.Resource,
): pulumi.Input<unknown> {
  if (parent && covered.get(parent)?.has(path)) return undefined;
  const pools = allPools(spec).filter(([each]) => each === path);
  const facts = {
    clusterName: tags?.["pulumi-lokomotive/cluster"],
    ...collectAwsPools(spec, pools),
    openings: [],
    attachments: poolAttachments(pools),
  };
  return register(name, facts, pool);
}
