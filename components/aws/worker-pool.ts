import * as pulumi from "@pulumi/pulumi";
import { when } from "../cluster/checks";
import { seconds } from "../cluster/fields";
import type { ClusterJoin } from "../cluster/join";
import type { WorkerPoolSettings } from "../cluster/node-args";
import { parseAwsPools, showWarnings } from "../cluster/parse";
import { mergedOs, mergedTags, nodeSettings, sharedSettings } from "../cluster/resolve";
import { checked, inputError, refuse } from "../engine/failure";
import { childName, typeToken } from "../engine/naming";
import { after, once } from "../engine/ordering";
import { pointerTo } from "../node/config";
import { base64, sha512, sortedEntries } from "../text";
import { LABELS } from "../versions";
import { poolConfigKey, s3Url } from "./bucket-layout";
import { cloudName, lookUpLocation, METADATA_OPTIONS, named, owned } from "./context";
import { renderWorker } from "./documents";
import { StatusReader } from "./gates/heartbeats";
import { poolViewer, waitForPool } from "./gates/pool-gate";
import { surroundingsOf } from "./gates/waiting";
import { createNodeRole, workerPolicy } from "./iam";
import { pinImage } from "./image";
import { instanceTypesOf, poolArchitecture, poolSize } from "./pool-shape";
import { AWS_DEFAULTS } from "./schema";
import { aws } from "./sdk";

/** The arguments of `WorkerPool`. */
export interface WorkerPoolArgs extends WorkerPoolSettings {
  /** The cluster's `join` output. Required. */
  join: ClusterJoin;
  /** The pool's name, unique in its cluster. Default: the resource's name. */
  poolName?: string;
}

/** Two pools of one name would share a group, a role and a folder. */
const poolsByCluster = new WeakMap<object, Set<string>>();

/** Long enough for a boot that IAM's lag makes Flatcar repeat. */
const LAUNCH_SECONDS = 1200;

function lifecycleHooks(
  drainSeconds: number,
): { name: string; lifecycleTransition: string; heartbeatTimeout: number; defaultResult: string }[] {
  return [
    {
      name: "launch",
      lifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING",
      heartbeatTimeout: LAUNCH_SECONDS,
      defaultResult: "ABANDON",
    },
    {
      name: "terminate",
      lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
      heartbeatTimeout: drainSeconds + 60,
      defaultResult: "CONTINUE",
    },
  ];
}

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
    const { join, poolName: givenName = name, ...given } = args ?? {};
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

    const { clusterId, bucket, subnetIds, securityGroupId } = join.aws;
    const child = { parent: this };
    const groupName = cloudName(clusterId, `pool-${poolName}`);
    const tags = mergedTags(spec.tags, pool.tags, join.aws.tags ?? {}, { [LABELS.pool]: poolName });
    const location = lookUpLocation(this);
    const { diskSize = AWS_DEFAULTS.diskSize, revision = 0, spot = false } = pool;
    const instanceTypes = instanceTypesOf(spec, pool);
    const architecture = poolArchitecture(spec, pool);
    const image = pinImage(name, { path, os: mergedOs(spec.os, pool.os), architecture, revision }, this);
    const drainTimeoutSeconds = seconds(pool.drainTimeout);

    const policy = pulumi
      .all([location, bucket, groupName])
      .apply(([where, store, group]) => workerPolicy(where, store, poolName, group));
    const role = createNodeRole(name, { cloudName: groupName, location, policy, tags }, this);
    this.roleName = role.roleName;

    const { apiEndpoint, caCertificate, bootstrapToken } = join;
    const config = pulumi
      .output({
        facts: { clusterId, bucket, location },
        settings: nodeSettings(spec, pool, path, architecture),
        join: { pool: poolName, apiEndpoint, caCertificate, bootstrapToken, drainTimeoutSeconds },
        group: groupName,
        hardware: { instanceTypes, spot, revision },
      })
      .apply((known) => renderWorker({ ...known, shared: sharedSettings(spec) }));
    // The config holds the token; its hashes give nothing away, and must not make the user data secret.
    const address = pulumi.unsecret(
      config.apply((text) => ({ key: poolConfigKey(poolName, text), hash: sha512(text) })),
    );
    const stored = new aws.s3.BucketObjectv2(
      childName(name, "config"),
      { bucket, key: address.key, content: pulumi.secret(config), contentType: "application/json" },
      // Retained, because an older launch template may still name it.
      { ...child, dependsOn: once(parsed.resolved, join.workersMayChange), retainOnDelete: true },
    );

    const template = new aws.ec2.LaunchTemplate(
      name,
      {
        name: groupName,
        imageId: image.id,
        iamInstanceProfile: { name: role.instanceProfile },
        vpcSecurityGroupIds: [securityGroupId],
        userData: pulumi
          .all([bucket, address])
          .apply(([store, { key, hash }]) => base64(pointerTo(s3Url(store, key), hash))),
        metadataOptions: METADATA_OPTIONS,
        blockDeviceMappings: [
          {
            deviceName: image.rootDevice,
            ebs: { volumeType: "gp3", volumeSize: diskSize, encrypted: "true", deleteOnTermination: "true" },
          },
        ],
        tagSpecifications: [{ resourceType: "volume", tags: named(tags, groupName) }],
        tags,
      },
      // New tags would be a new version, and so replace every worker.
      { ...child, dependsOn: stored, ignoreChanges: ["tagSpecifications"] },
    );

    const size = poolSize(pool);
    const hooks = lifecycleHooks(drainTimeoutSeconds);
    const group = new aws.autoscaling.Group(
      name,
      {
        name: groupName,
        ...size,
        // Left to the autoscaler where the size is a range.
        desiredCapacity: pool.minSize === undefined ? size.minSize : undefined,
        vpcZoneIdentifiers: subnetIds,
        mixedInstancesPolicy: {
          launchTemplate: {
            // By number: with $Latest the group would show no change, and nothing would roll.
            launchTemplateSpecification: {
              launchTemplateId: template.id,
              version: template.latestVersion.apply(String),
            },
            overrides: instanceTypes.map((instanceType) => ({ instanceType })),
          },
          instancesDistribution: {
            onDemandPercentageAboveBaseCapacity: spot ? 0 : 100,
            spotAllocationStrategy: "price-capacity-optimized",
          },
        },
        // Launches before it terminates. The launch hook holds each step until the new Node is Ready.
        instanceRefresh: {
          strategy: "Rolling",
          preferences: { minHealthyPercentage: 100, maxHealthyPercentage: 110, instanceWarmup: "0" },
        },
        initialLifecycleHooks: hooks,
        // The pool's gate waits instead, and can say what is wrong.
        waitForCapacityTimeout: "0",
        tags: owned(named(tags, groupName), clusterId).apply((all) =>
          sortedEntries(all).map(([key, value]) => ({ key, value, propagateAtLaunch: true })),
        ),
      },
      // The first machines need their hooks from the start, but only the resources below can change one.
      {
        ...child,
        ignoreChanges: ["initialLifecycleHooks"],
        customTimeouts: { delete: `${drainTimeoutSeconds + 900}s` },
      },
    );
    for (const hook of hooks) {
      new aws.autoscaling.LifecycleHook(
        childName(name, hook.name),
        { ...hook, autoscalingGroupName: group.name },
        child,
      );
    }
    this.autoScalingGroupName = group.name;

    const waits = spec.waitForReady && !pulumi.runtime.isDryRun();
    const facts = {
      bucket,
      group: after([group], groupName),
      version: template.latestVersion,
      controllers: join.controllersReady,
    };
    this.ready = checked(facts, async (known) => {
      const wanted = {
        name: poolName,
        group: known.group,
        minSize: size.minSize,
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
