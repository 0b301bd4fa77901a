// What AWS would refuse, or build wrongly, only in combination.
import { prefixLength } from "../../../addresses";
import { MOST_TAGS } from "../../../input/node-fields";
import { combine, type Findings, type Problem, when } from "../../../input/problems";
import { checkCapacity, checkClients, clusterRanges, overlapProblems } from "../../../spec/checks/network";
import { plainPart } from "../../../spec/read";
import type { SettingsSpec } from "../../../spec/schema/cluster";
import { architectureOf, isNitro, isTiny } from "./instance-types";
import { checkAutoscalerTags, checkDisk, checkEcr, checkIngress, checkPlacement, checkSpot } from "./option-checks";
import { instanceTypesOf, poolArchitecture, poolSize } from "./pool-shape";
import { poolQuotaWarnings, targetQuotaWarnings } from "./quotas";
import { AWS_DEFAULTS, type AwsPool, type AwsRoster, type AwsSpec, type AwsWorkers } from "./schema";
import { checkEtcdVolume } from "./snippet-checks";

function checkInstanceTypes(pool: AwsPool): Problem[] {
  const { path, given } = pool;
  const typesPath = `${path}.${pool.role === "controller" ? "instanceType" : "instanceTypes"}`;
  const types = instanceTypesOf(pool);
  const architecture = poolArchitecture(pool);
  const other = types.find((type) => (architectureOf(type) ?? architecture) !== architecture);
  const isUnfamiliar = types.length > 0 && !types.some(architectureOf) && !pool.os.architecture;
  return [
    ...when(types.length === 0, typesPath, "[] is empty. Give at least one type, or leave it out"),
    ...when(
      other,
      typesPath,
      `${types.find(architectureOf)} is ${architecture}, but ${other} is not, and a pool has one image. Make a pool for each`,
    ),
    ...when(
      isUnfamiliar,
      typesPath,
      `${types[0]} is of an unknown series. Set ${path}.os.architecture to amd64 or arm64`,
    ),
    ...when(
      (given.os.architecture ?? architecture) !== architecture,
      `${path}.os.architecture`,
      `${given.os.architecture} does not suit ${types[0]}, which is ${architecture}. Remove it, or choose another type`,
    ),
  ];
}

function checkSize({ path, count, minSize, maxSize }: AwsWorkers): Problem[] {
  if (minSize === undefined && maxSize === undefined) return [];
  if (count !== undefined) {
    return when(true, `${path}.count`, `${count} stands beside minSize or maxSize. Give count, or those two`);
  }
  if (minSize === undefined || maxSize === undefined) {
    return when(
      true,
      `${path}.${minSize === undefined ? "minSize" : "maxSize"}`,
      "is missing. Give minSize and maxSize together",
    );
  }
  return when(
    minSize > maxSize,
    `${path}.minSize`,
    `${minSize} is above maxSize, ${maxSize}. Lower it, or raise maxSize`,
  );
}

function checkTags(spec: SettingsSpec, pool: AwsPool): Problem[] {
  const own = Object.keys(plainPart(pool.tags) ?? {});
  const keys = Object.keys({ ...plainPart(spec.tags), ...plainPart(pool.tags) });
  const tagsPath = own.length > 0 ? `${pool.path}.tags` : "tags";
  const twin = keys.find((key) => keys.some((other) => other !== key && other.toLowerCase() === key.toLowerCase()));
  return [
    ...when(keys.length > MOST_TAGS, tagsPath, `come to ${keys.length} with the cluster's. Give at most ${MOST_TAGS}`),
    ...when(twin, tagsPath, `"${twin}" differs from another key only in case, which IAM refuses. Keep one`),
  ];
}

function checkControllers({ controllers, controllerNames: names }: AwsRoster): Problem[] {
  const [type] = instanceTypesOf(controllers);
  const path = "controllers.instanceType";
  return [
    ...when(
      !isNitro(type),
      path,
      `${type} is not a Nitro type, and could not find its etcd volume. Use a newer one, such as t3.medium`,
    ),
    ...when(isTiny(type), path, `${type} has too little memory for a control plane. Use t3.medium or larger`),
    ...Object.keys(controllers.instanceRevisions ?? {}).flatMap((name) =>
      when(
        !names.includes(name),
        `controllers.instanceRevisions.${name}`,
        `is not a controller. Use ${names.join(", ")}`,
      ),
    ),
  ];
}

function checkSettings({ backups, restoreFrom, apiServer, network }: SettingsSpec): Problem[] {
  const from = plainPart(restoreFrom);
  return [
    ...when(backups.store, "backups.store", "is for clusters off AWS. Remove it: backups go to aws.backupBucket"),
    ...when((network.mtu ?? 0) > 9001, "network.mtu", `${network.mtu} is more than a VPC carries. Give 9001 at most`),
    ...when(from?.startsWith("/"), "restoreFrom", `"${from}" is a path. On AWS, give s3://bucket/key`),
    ...when(
      apiServer.extraArgs["tls-min-version"] === "VersionTLS13",
      "apiServer.extraArgs.tls-min-version",
      '"VersionTLS13" would fail the health check of AWS\'s balancer. Give VersionTLS12',
    ),
  ];
}

export function checkAwsPools(roster: AwsRoster): Findings {
  const { settings: spec, workers, pools } = roster;
  const mostNodes = workers.reduce((sum, pool) => sum + poolSize(pool).maxSize, roster.controllerNames.length);
  const problems = [
    ...checkControllers(roster),
    ...checkEtcdVolume(roster.controllers),
    ...pools.flatMap((pool) =>
      [checkInstanceTypes(pool), checkTags(spec, pool), checkDisk(pool), checkEcr(spec, pool)].flat(),
    ),
    ...workers.flatMap((pool) => [checkSize, checkSpot, checkPlacement].flatMap((check) => check(pool))),
    ...workers.flatMap((pool) => checkAutoscalerTags(spec, pool)),
    ...checkSettings(spec),
    ...checkCapacity(spec.network, mostNodes),
  ];
  const warnings = when(
    workers.length > 0 &&
      checkCapacity(spec.network, mostNodes).length < checkCapacity(spec.network, mostNodes + 1).length,
    "network.podCidr",
    `${spec.network.podCidr} is full at ${mostNodes} nodes, but a worker's replacement must be Ready before it goes. Give a wider range`,
  );
  return { problems, warnings: [...warnings, ...pools.flatMap(poolQuotaWarnings)] };
}

function checkOwnVpc({ settings: spec, workers, controllerNames }: AwsRoster, aws: AwsSpec): Problem[] {
  const { availabilityZones: zones, vpcCidr = AWS_DEFAULTS.vpcCidr } = aws;
  // Each zone's subnet is an eighth of the VPC, and AWS keeps five of its addresses.
  const inZone = 2 ** (29 - prefixLength(vpcCidr)) - 5;
  const inOurSubnets = workers.filter(({ subnetIds }) => subnetIds === undefined);
  const nodes = inOurSubnets.reduce((sum, pool) => sum + poolSize(pool).maxSize, controllerNames.length);
  const room = inZone * (zones?.length ?? 3);
  return [
    ...when(
      nodes > room,
      "aws.vpcCidr",
      `${vpcCidr} has room for ${room} nodes, but the cluster may have ${nodes}. Give a wider range`,
    ),
    ...inOurSubnets.flatMap((pool) => {
      const [size, own] = [poolSize(pool).maxSize, inZone * (pool.availabilityZones?.length ?? Infinity)];
      return when(
        size > own,
        `${pool.path}.availabilityZones`,
        `have room for ${own} nodes, but the pool may have ${size}. Give more zones`,
      );
    }),
    ...overlapProblems({ name: "aws.vpcCidr", cidr: vpcCidr }, clusterRanges(spec.network)),
    ...when(
      zones && zones.length < 2,
      "aws.availabilityZones",
      `${JSON.stringify(zones)} is too few. Give two to five`,
    ),
    ...(["privateSubnetIds", "publicSubnetIds"] as const).flatMap((name) =>
      when(aws[name], `aws.${name}`, "needs the VPC that they belong to. Give aws.vpcId too"),
    ),
  ];
}

function checkGivenVpc(aws: AwsSpec): Problem[] {
  const lacks = (ids: AwsSpec["privateSubnetIds"]): boolean => ids === undefined || plainPart(ids)?.length === 0;
  return [
    ...(["vpcCidr", "availabilityZones", "singleNatGateway"] as const).flatMap((name) =>
      when(
        aws[name] !== undefined,
        `aws.${name}`,
        `${JSON.stringify(aws[name])} describes a new VPC, but aws.vpcId names yours. Remove one`,
      ),
    ),
    ...when(lacks(aws.privateSubnetIds), "aws.privateSubnetIds", "is missing. With aws.vpcId, give the nodes' subnets"),
    ...when(
      lacks(aws.publicSubnetIds) && !aws.internalApi,
      "aws.publicSubnetIds",
      "is missing. With aws.vpcId, give the balancer's subnets, or set aws.internalApi",
    ),
    ...when(
      lacks(aws.publicSubnetIds) && aws.internalApi && aws.ingress?.internal === false,
      "aws.publicSubnetIds",
      "is missing. With aws.vpcId, give the subnets of the ingress balancer, or make that internal too",
    ),
  ];
}

export function checkAws(roster: AwsRoster, aws: AwsSpec): Findings {
  const { network, apiServer } = roster.settings;
  const nodePorts = apiServer.extraArgs["service-node-port-range"] ?? "30000-32767";
  const closedPorts = when(
    aws.nodePortAllowedCidrs.length > 0 && nodePorts !== "30000-32767",
    "aws.nodePortAllowedCidrs",
    `opens 30000-32767, but service-node-port-range is ${nodePorts}. Open the rest in a group of a pool's securityGroupIds`,
  );
  return combine(checkAwsPools(roster), {
    warnings: [...targetQuotaWarnings(roster, aws), ...closedPorts],
    problems: [
      ...(aws.vpcId === undefined ? checkOwnVpc(roster, aws) : checkGivenVpc(aws)),
      ...checkIngress(roster, aws),
      ...checkClients(network, "aws.sshAllowedCidrs", aws.sshAllowedCidrs),
      ...checkClients(network, "aws.nodePortAllowedCidrs", aws.nodePortAllowedCidrs),
      ...when(
        aws.ebsCsiDriver && aws.serviceAccountRoles === false,
        "aws.serviceAccountRoles",
        "is false, but aws.ebsCsiDriver runs on such a role. Remove one of the two",
      ),
    ],
  });
}
