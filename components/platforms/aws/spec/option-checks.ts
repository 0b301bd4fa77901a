// What AWS would refuse among disks, Spot, placement and ingress.
import { type Problem, when } from "../../../input/problems";
import { plainPart } from "../../../spec/read";
import { knownEntries } from "../../../spec/resolve";
import type { SettingsSpec } from "../../../spec/schema/cluster";
import { autoscalerTags } from "./autoscaler-tags";
import { GP3_BASELINE, poolArchitecture, poolSize } from "./pool-shape";
import { QUOTAS } from "./quotas";
import { AWS_DEFAULTS, type AwsPool, type AwsRoster, type AwsSpec, type AwsWorkers } from "./schema";

const IOPS_LIMITS = {
  gp3: { least: 3000, most: 80_000, perGib: 500 },
  io1: { least: 100, most: 64_000, perGib: 50 },
  io2: { least: 100, most: 256_000, perGib: 1000 },
};

function checkIops(path: string, { diskType = "gp3", diskSize = AWS_DEFAULTS.diskSize, diskIops }: AwsPool): Problem[] {
  if (diskType === "gp2") return when(diskIops, path, `${diskIops} cannot be set on a gp2 disk. Remove it, or use gp3`);
  const { least, perGib } = IOPS_LIMITS[diskType];
  const most = Math.min(IOPS_LIMITS[diskType].most, diskSize * perGib);
  const range = `a disk of ${diskSize} GiB and the type ${diskType} takes ${least} to ${most}`;
  return diskIops === undefined
    ? when(diskType !== "gp3", path, `is missing. Give it: ${range}`)
    : when(
        diskIops < least || diskIops > most,
        path,
        `${diskIops} is out of range: ${range}. Change it, diskSize or diskType`,
      );
}

export function checkDisk(pool: AwsPool): Problem[] {
  const { path, diskType = "gp3", diskIops = GP3_BASELINE.iops, diskThroughput = 0 } = pool;
  const throughput = (isWrong: unknown, why: string): Problem[] =>
    when(isWrong, `${path}.diskThroughput`, `${diskThroughput} ${why}`);
  return [
    ...checkIops(`${path}.diskIops`, pool),
    ...(diskType === "gp3"
      ? throughput(
          diskThroughput * 4 > diskIops,
          `needs 4 IOPS for each MiB/s. Set diskIops to ${diskThroughput * 4} or more`,
        )
      : throughput(diskThroughput, `cannot be set on a disk of the type ${diskType}. Remove it, or use gp3`)),
  ];
}

export function checkSpot(pool: AwsWorkers): Problem[] {
  const { path } = pool;
  const { maxSize } = poolSize(pool);
  return [
    ...(["spotMaxPrice", "onDemandBase"] as const).flatMap((name) =>
      // With `spot: false` they may stay, so that one edit goes back and forth.
      when(
        pool[name] && pool.spot === undefined,
        `${path}.${name}`,
        `${pool[name]} has no effect on an on-demand pool. Set spot to true`,
      ),
    ),
    ...when(
      pool.spot && (pool.onDemandBase ?? 0) > maxSize,
      `${path}.onDemandBase`,
      `${pool.onDemandBase} is above the pool's size, ${maxSize}. Lower it`,
    ),
  ];
}

export function checkPlacement({ path, subnetIds, availabilityZones }: AwsWorkers): Problem[] {
  const lists = { subnetIds: plainPart(subnetIds), availabilityZones };
  return [
    ...Object.entries(lists).flatMap(([name, list]) =>
      when(list?.length === 0, `${path}.${name}`, "[] is empty. Give at least one, or leave it out"),
    ),
    ...when(
      subnetIds && availabilityZones,
      `${path}.availabilityZones`,
      "stands beside subnetIds. Give one of the two",
    ),
  ];
}

/** Of a group's 50 tags, four are the cluster's own. */
const MOST_GROUP_TAGS = 46;

export function checkAutoscalerTags(spec: SettingsSpec, pool: AwsWorkers): Problem[] {
  const path = `${pool.path}.minSize`;
  const keys = Object.keys({
    ...autoscalerTags("id", pool, knownEntries(pool.labels)),
    ...plainPart(spec.tags),
    ...plainPart(pool.tags),
  });
  const long = keys.find((key) => key.length > 128);
  const why = "0 has the autoscaler learn each label and taint from a tag";
  return [
    ...when(
      keys.length > MOST_GROUP_TAGS,
      path,
      `${why}, and that makes ${keys.length} with yours. Remove ${keys.length - MOST_GROUP_TAGS} of them, or raise it`,
    ),
    ...when(long, path, `${why}, but ${long} is over 128 characters. Shorten that key, or raise it`),
  ];
}

export function checkEcr(spec: SettingsSpec, pool: AwsPool): Problem[] {
  const providers = spec.downloads.ecrCredentialProvider;
  const architecture = poolArchitecture(pool);
  return when(
    providers && Object.keys(providers).length > 0 && !providers[architecture],
    `downloads.ecrCredentialProvider.${architecture}`,
    `is missing, but ${pool.path} is ${architecture}. Give its url and sha256 too`,
  );
}

export function checkIngress({ workers }: AwsRoster, { ingress }: AwsSpec): Problem[] {
  if (!ingress) return [];
  const names = workers.map(({ name }) => name);
  const ports = Object.keys(ingress.ports).length;
  const ranges = plainPart(ingress.allowedCidrs)?.length ?? 0;
  return [
    ...when(ports === 0, "aws.ingress.ports", "{} is empty. Give at least one port, or leave it out"),
    ...when(
      ports * ranges > QUOTAS.rules.limit,
      "aws.ingress.allowedCidrs",
      `${ranges} ranges on ${ports} ports are more than a security group's ${QUOTAS.rules.limit} rules. Give fewer`,
    ),
    ...when(
      !ingress.pools && names.length === 0,
      "aws.ingress",
      "would lead nowhere, as workerPools is empty. Add a pool, or give pools: [] and join its target groups yourself",
    ),
    ...(ingress.pools ?? []).flatMap((name) =>
      when(
        !names.includes(name),
        "aws.ingress.pools",
        `"${name}" is not in workerPools. Choose from ${names.join(", ")}`,
      ),
    ),
  ];
}
