import * as pulumi from "@pulumi/pulumi";
import { auditPool } from "../audit/audit";
import { when } from "../cluster/checks";
import { flag, section, seconds } from "../cluster/fields";
import type { ClusterJoin } from "../cluster/join";
import type { WorkerPoolSettings } from "../cluster/node-args";
import { parseAwsPools, showWarnings } from "../cluster/parse";
import { readArguments } from "../cluster/read";
import { mergedOs, mergedTags, nodeSettings, sharedSettings } from "../cluster/resolve";
import { checked, inputError, refuse } from "../engine/failure";
import { MachinePreviews } from "../engine/machine-previews";
import { childName, typeToken } from "../engine/naming";
import { after, once } from "../engine/ordering";
import { pointerTo } from "../node/config";
import { sha512 } from "../text";
import { LABELS } from "../versions";
import { poolConfigKey, s3Url } from "./bucket-layout";
import { cloudName, lookUpLocation } from "./context";
import { renderWorker } from "./documents";
import { StatusReader } from "./gates/heartbeats";
import { poolViewer, waitForPool } from "./gates/pool-gate";
import { surroundingsOf } from "./gates/waiting";
import { createNodeRole, roleExtras, workerPolicy } from "./iam";
import { pinImage } from "./image";
import { createLaunchTemplate } from "./launch-template";
import { instanceTypesOf, poolArchitecture, poolSize } from "./pool-shape";
import { createScalingGroup } from "./scaling-group";
import { aws } from "./sdk";
import { objectAt } from "./store";
import { ownSubnets } from "./subnets";

/** The arguments of `WorkerPool`. */
export interface WorkerPoolArgs extends WorkerPoolSettings {
  /** The cluster's `join` output. Required. */
  join: ClusterJoin;
  /** The pool's name, unique in its cluster. Default: the resource's name. */
  poolName?: string;
  /** Refuses to delete the pool. The cluster's own protection does not reach a pool that stands apart. Default: false. */
  deletionProtection?: boolean;
}

const protection = section({ deletionProtection: flag.default(false) });

/** Two pools of one name would share a group, a role and a folder. */
const poolsByCluster = new WeakMap<object, Set<string>>();

/** A pool of workers on AWS: an Auto Scaling group whose machines are replaced, never changed. */
export class WorkerPool extends pulumi.ComponentResource {
  /** The name of the Auto Scaling group. */
  readonly autoScalingGroupName: pulumi.Output<string>;
  /** The name of the workers' IAM role. */
  readonly roleName: pulumi.Output<string>;
  /** Resolves when enough workers of the present settings are Ready, and no older one is left. */
  readonly ready: pulumi.Output<boolean>;

  constructor(name: string, args: WorkerPoolArgs, opts?: pulumi.ComponentResourceOptions) {
    const subject = `The worker pool "${name}"`;
    const { join, poolName: givenName = name, deletionProtection, ...given } = args ?? {};
    const protect = readArguments(subject, protection, { deletionProtection }).deletionProtection;
    if (!join?.aws)
      throw inputError(subject, [
        { path: "join", message: "is missing, or not of a cluster on AWS. Give cluster.join" },
      ]);
    const parsed = parseAwsPools(subject, join.settings, { workerPools: { [givenName]: given } });
    const { spec } = parsed;
    const [[poolName, pool]] = Object.entries(spec.workerPools);
    const path = `workerPools.${poolName}`;
    refuse(
      subject,
      when(
        join.poolNames.includes(poolName),
        "poolName",
        `"${poolName}" is in the cluster's workerPools. Choose another`,
      ),
    );
    const taken = poolsByCluster.get(join.aws) ?? new Set();
    refuse(
      subject,
      when(
        taken.has(poolName),
        "poolName",
        `"${poolName}" is the name of another WorkerPool of this cluster. Choose another`,
      ),
    );
    poolsByCluster.set(join.aws, taken.add(poolName));
    // The config itself is secret, so these inputs are what makes an edit readable in a preview.
    super(typeToken("WorkerPool"), name, pool, opts);
    showWarnings(parsed, this, (warning) => warning.path.startsWith(`${path}.`));

    const context = join.aws;
    const { clusterId, bucket } = context;
    const audited = auditPool(name, { spec, path, tags: context.tags, parent: opts?.parent }, this);
    const child = { parent: this };
    const groupName = cloudName(clusterId, `pool-${poolName}`);
    const tags = mergedTags(spec.tags, pool.tags, context.tags ?? {}, { [LABELS.pool]: poolName });
    const location = lookUpLocation(this);
    const { revision = 0, spot = false, spotMaxPrice, onDemandBase } = pool;
    const subnetIds = ownSubnets({ subject, path }, context, pool, this);
    const instanceTypes = instanceTypesOf(spec, pool);
    const architecture = poolArchitecture(spec, pool);
    const image = pinImage(
      name,
      { path, os: mergedOs(spec.os, pool.os), architecture, revision, tags, diskKeyArn: context.diskKeyArn },
      this,
    );
    const drainTimeoutSeconds = seconds(pool.drainTimeout);

    const policy = pulumi
      .all([location, bucket, groupName])
      .apply(([where, store, group]) => workerPolicy(where, store, poolName, group));
    const role = createNodeRole(
      name,
      { cloudName: groupName, location, policy, tags, ...roleExtras(context, spec, pool) },
      this,
    );
    this.roleName = role.roleName;

    const { apiEndpoint, caCertificate, bootstrapToken, lastRestore } = join;
    const config = pulumi
      .output({
        facts: { clusterId, bucket, location },
        settings: nodeSettings(spec, pool, path, architecture),
        join: { pool: poolName, apiEndpoint, caCertificate, bootstrapToken, drainTimeoutSeconds, lastRestore },
        group: groupName,
        hardware: { instanceTypes, spot, revision, spotMaxPrice, onDemandBase, subnetIds },
      })
      .apply((known) => renderWorker({ ...known, shared: sharedSettings(spec) }));
    // The config holds the token; its hashes give nothing away, and must not make the user data secret.
    const address = pulumi.unsecret(
      config.apply((text) => ({ key: poolConfigKey(poolName, text), hash: sha512(text) })),
    );
    const stored = new aws.s3.BucketObjectv2(
      childName(name, "config"),
      { ...objectAt(bucket, address.key), content: pulumi.secret(config), contentType: "application/json" },
      // Retained, because an older launch template may still name it.
      { ...child, dependsOn: once(parsed.resolved, join.workersMayChange, audited), retainOnDelete: true },
    );

    const userData = pulumi
      .all([bucket, address])
      .apply(([store, { key, hash }]) => pointerTo(s3Url(store, key), hash));
    const common = { cloudName: groupName, context, pool, tags };
    const template = createLaunchTemplate(
      name,
      { ...common, image, instanceProfile: role.instanceProfile, userData },
      { ...child, dependsOn: stored },
    );
    const group = createScalingGroup(
      name,
      { ...common, poolName, instanceTypes, subnetIds: subnetIds ?? context.subnetIds, template, protect },
      this,
    );
    this.autoScalingGroupName = group.name;
    new MachinePreviews(name, this).pool(name, config, template.version, group);

    const waits = spec.waitForReady && !pulumi.runtime.isDryRun();
    const facts = {
      bucket,
      group: after([group], groupName),
      version: template.version,
      controllers: join.controllersReady,
    };
    this.ready = checked(facts, async (known) => {
      const wanted = {
        name: poolName,
        group: known.group,
        minSize: poolSize(pool).minSize,
        timeoutMs: seconds(spec.readyTimeout) * 1000,
        drainMs: drainTimeoutSeconds * 1000,
      };
      const look = poolViewer(wanted, known.version, new StatusReader(known.bucket, this), this);
      if (waits) await waitForPool(wanted, look, surroundingsOf(this));
      return true;
    });
    this.registerOutputs({ ready: this.ready });
  }
}
