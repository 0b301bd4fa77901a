import * as pulumi from "@pulumi/pulumi";
import type { ClusterContext } from "../../control-plane/context";
import { type ClusterResources, createControlPlane } from "../../control-plane/control-plane";
import { removedPools } from "../../delivery/bucket/records";
import { splitStore } from "../../delivery/bucket/store";
import { childName, component, recordGoal } from "../../engine/naming";
import { after, once } from "../../engine/ordering";
import { aws as sdk } from "../../engine/sdks";
import type { Roots } from "../../node/roots";
import { concealed } from "../../spec/conceal";
import { mergedTags } from "../../spec/resolve";
import { mapValues } from "../../text";
import { LABELS } from "../../versions";
import { lookUpLocation } from "./common/context";
import { createAlarms } from "./controllers/alarms";
import { createControllers } from "./controllers/pool";
import { letControllersUse } from "./iam/controller-key-grant";
import { createWorkerDiskKey } from "./iam/disk-key";
import { driverRoleArn, issuerUrl, ServiceAccountIssuer } from "./iam/issuer";
import { loadBalancerPolicy } from "./iam/load-balancer-policy";
import { metricsPolicy } from "./iam/node-roles";
import { awsManifests } from "./manifests";
import { Network } from "./network/network";
import { GIVE_UP_SOON, warnOfServiceBalancers } from "./network/service-balancers";
import { createVpc, type Vpc } from "./network/vpc";
import { DEFAULT_ZONE_COUNT } from "./network/zones";
import type { AwsOutputs } from "./spec/outputs";
import { AWS_DEFAULTS, type AwsRoster, type AwsSpec, type AwsWorkers } from "./spec/schema";
import { AssetStore } from "./storage/asset-store";
import { createWorkers, type WorkerOutputs } from "./workers/pool";

export const zonesIn = (recorded: Record<string, string>): string[] => recorded.zones.split(",").filter(Boolean);

export const CLUSTER_TAG = "pulumi-lokomotive/cluster";

export function buildAws(
  cluster: ClusterContext<AwsRoster>,
  aws: AwsSpec,
  givenVpc: Vpc | undefined,
): ClusterResources<AwsOutputs> {
  const { name, spec, roster, clusterId, summary, childOptions, takePools } = cluster;
  const { deletionProtection } = spec;
  const marks = { [CLUSTER_TAG]: spec.clusterName };
  const tags = mergedTags(spec.tags, marks);
  const { settings, controllerNames: names } = roster;

  const slots = aws.availabilityZones?.length ?? DEFAULT_ZONE_COUNT;
  // A record without `natZones` is of a cluster with a gateway for each slot. It keeps them, and so its addresses.
  const natGateways = cluster.recorded.apply((recorded) => {
    // Routes change before a resize can be refused, so going to one controller takes no gateway from a larger cluster.
    const isSingle = aws.singleNatGateway ?? (names.length === 1 && recorded["controllers.count"] === "1");
    return isSingle ? 1 : Number(recorded.natZones ?? slots);
  });
  const ownVpc = {
    clusterId,
    tags,
    cidr: aws.vpcCidr ?? AWS_DEFAULTS.vpcCidr,
    zones: cluster.recorded.apply(zonesIn),
    slots,
    natGateways,
    onDelete: aws.loadBalancers ? GIVE_UP_SOON : {},
  };
  const network = new Network(
    name,
    {
      clusterId,
      tags,
      deletionProtection,
      spec: aws,
      network: spec.network,
      monitoring: spec.monitoring,
      vpc: (parent) => givenVpc ?? createVpc(name, ownVpc, parent),
    },
    childOptions,
  );
  const { kmsKeyArn, permissionsBoundary } = aws;
  const store = new AssetStore(
    name,
    { clusterId, tags, deletionProtection, bucket: aws.bucket, kmsKeyArn },
    childOptions,
  );
  const workerDiskKey =
    kmsKeyArn === undefined
      ? createWorkerDiskKey(name, { clusterId, tags }, { ...childOptions, protect: deletionProtection })
      : undefined;
  const context = {
    clusterId,
    bucket: store.bucket,
    subnetIds: network.vpc.privateSubnetIds,
    tags: marks,
    permissionsBoundary,
    diskKeyArn: kmsKeyArn,
  };

  // The pool's interfaces give the addresses for the certificates, which its instances then need.
  const files = Object.fromEntries(
    names.map((controller) => [controller, pulumi.deferredOutput<Record<string, string>>()]),
  );
  const { dns, ebsCsiDriver, serviceAccountRoles, alertTopicArn, loadBalancers } = aws;
  summary.addCauses("controller", { aws: { dns, ebsCsiDriver, serviceAccountRoles, alertTopicArn, loadBalancers } });
  const [roots, resolveRoots] = pulumi.deferredOutput<Roots>();
  const controllerPool = component("ControllerPool", name, childOptions);
  const controllers = createControllers(
    name,
    {
      subject: cluster.subject,
      summary,
      roster,
      aws: { ...context, securityGroupId: network.securityGroups.controllers },
      kmsKeyArn: store.kmsKeyArn,
      backupKmsKeyArn: kmsKeyArn,
      apiTargetGroupArn: network.apiTargetGroupArn,
      restores: cluster.restores,
      roots,
      files: mapValues(files, ([output]) => output),
      deletionProtection,
      unsafeSkipControllerHealthChecks: spec.unsafeSkipControllerHealthChecks,
      sendsMetrics: alertTopicArn !== undefined,
      // Or the service controller would open the controllers' security group too.
      labels: loadBalancers && !roster.controllers.schedulable ? { [LABELS.notBalanced]: "" } : {},
    },
    controllerPool,
  );
  recordGoal(controllerPool, controllers.targets);
  const location = lookUpLocation(network);
  const hasIssuer = aws.serviceAccountRoles ?? aws.ebsCsiDriver;
  const driver = aws.ebsCsiDriver
    ? { roleArn: driverRoleArn(clusterId, location, network), region: location.region, kmsKeyArn, tags }
    : undefined;
  const controlPlane = createControlPlane(cluster, {
    apiHost: network.apiHost,
    adminHost: network.apiName,
    serviceAccountIssuer: { url: issuerUrl(clusterId, location), isPublished: hasIssuer },
    platform: pulumi.output(driver).apply((known) => awsManifests(known, loadBalancers)),
    controllers: controllers.addresses,
  });
  resolveRoots(controlPlane.roots);
  const { roleName } = controllers;
  const allow = (part: string, policy: pulumi.Output<string>): pulumi.Resource =>
    new sdk.iam.RolePolicy(childName(name, part), { name: part, role: roleName, policy }, childOptions);
  const balancing = (): pulumi.Output<string> =>
    pulumi.all([location, clusterId, network.vpc.id]).apply((known) => loadBalancerPolicy(...known));
  const grants = [
    ...(kmsKeyArn === undefined
      ? []
      : [letControllersUse(name, { keyArn: kmsKeyArn, clusterId, roleName }, childOptions)]),
    ...(alertTopicArn === undefined ? [] : [allow("metrics", clusterId.apply(metricsPolicy))]),
    ...(loadBalancers ? [allow("load-balancers", balancing())] : []),
  ];
  // Once there are metrics, since missing ones alarm.
  const afterControllers = { ...childOptions, dependsOn: once(controllers.ready) };
  const alarms =
    alertTopicArn === undefined
      ? []
      : createAlarms(name, { roster, clusterId, topicArn: alertTopicArn, tags }, afterControllers);
  if (loadBalancers === false || (loadBalancers && !deletionProtection)) {
    warnOfServiceBalancers(cluster.subject, { clusterId, isOn: loadBalancers }, network);
  }
  // Ignition does not retry a 403, so no config is stored before its controller can decrypt it.
  for (const [controller, [, resolve]] of Object.entries(files)) resolve(after(grants, controlPlane.files[controller]));
  // A stage that is refused must not take a key from those that STS knows.
  const publicKey = controllers.before.apply(() => controlPlane.serviceAccountPublicKey);
  const issuer = hasIssuer
    ? new ServiceAccountIssuer(name, { ...aws, clusterId, location, publicKey, tags }, childOptions)
    : undefined;

  const poolNames = Object.keys(spec.workerPools);
  const join = {
    ...controlPlane.access,
    settings,
    poolNames,
    aws: {
      ...context,
      securityGroupId: network.securityGroups.workers,
      diskKeyArn: kmsKeyArn ?? workerDiskKey?.arn,
      autoScalingRoleArn: store.autoScalingRoleArn,
      ingress: network.ingress && {
        pools: aws.ingress?.pools ?? poolNames,
        targetGroupArns: network.ingress.targetGroupArns,
      },
    },
    workersMayChange: controllers.workersMayChange,
    controllersReady: controllers.ready,
  };
  const declarePool = (pool: AwsWorkers): WorkerOutputs & { name: string; parent: pulumi.Resource } => {
    const poolName = childName(name, pool.name);
    // The config itself is secret, so these inputs are what makes an edit readable in a preview.
    const parent = component("WorkerPool", poolName, childOptions, concealed(pool.given));
    const inputs = {
      subject: `The worker pool "${poolName}"`,
      roster,
      pool,
      join,
      context: join.aws,
      summary,
      protect: false,
    };
    const workers = createWorkers(poolName, inputs, parent);
    recordGoal(parent, workers.configKey);
    return { name: pool.name, parent, ...workers };
  };
  const pools = takePools ? [] : roster.workers.map(declarePool);
  takePools?.(roster.workers.map((pool) => () => declarePool(pool).ready));
  summary.addRemoved(removedPools(store.bucket, poolNames, store));
  const byName = Object.fromEntries(pools.map((pool) => [pool.name, pool]));

  return {
    children: [
      network,
      store,
      controllerPool,
      workerDiskKey ?? [],
      grants,
      alarms,
      issuer ?? [],
      pools.map(({ parent }) => parent),
    ].flat(),
    controlPlane,
    join,
    ready: pulumi.output([controllers.ready, controllers.instanceIds, ...pools.map((pool) => pool.ready)]),
    outputs: {
      vpcId: network.vpc.id,
      privateSubnetIds: network.vpc.privateSubnetIds,
      publicSubnetIds: network.vpc.publicSubnetIds,
      controllerSecurityGroupId: network.securityGroups.controllers,
      workerSecurityGroupId: network.securityGroups.workers,
      controllerRoleName: controllers.roleName,
      workerRoleNames: mapValues(byName, (pool) => pool.roleName),
      autoScalingGroupNames: mapValues(byName, (pool) => pool.autoScalingGroupName),
      controllerInstanceIds: controllers.instanceIds,
      etcdVolumeIds: controllers.etcdVolumeIds,
      bucket: store.bucket.apply((known) => splitStore(known).bucket),
      kmsKeyArn: store.kmsKeyArn,
      backupBucket: controllers.backupBucket,
      apiBalancer: network.apiBalancer,
      ingress: network.ingress,
      issuer: issuer?.outputs,
    },
  };
}
