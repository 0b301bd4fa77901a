// Reads the nodes' reports from the bucket, and asks Auto Scaling which workers there are.
import { type AutoScalingGroup, AutoScaling, paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import { NoSuchKey, S3, type S3ClientConfig } from "@aws-sdk/client-s3";
import { heartbeatKey, workerReportPrefix } from "../../components/delivery/bucket/layout";
import { type Heartbeat, heartbeat, parse } from "../../components/delivery/bucket/reader";
import { inBatches } from "../../components/delivery/ssh/survey";
import { SILENCE_MS } from "../../components/rollout/run";
import { LABELS } from "../../components/versions";
import { BadInput } from "../bad-input";
import { duration } from "./format";
import { backupsInBucket, PATIENCE } from "./s3";
import { findResource, type StoredCluster, type StoredResource } from "./stack";
import { type BackupList, leftToDo, type Sighting, type Survey } from "./survey";

/** Its place gives the cluster's bucket, and its folder there. */
const WRAPPER_KEY = /scripts\/\w+\/kubelet-wrapper$/;

/** The environment's credentials, or else those that the stack gives its provider. */
function clientSettings({
  provider = {},
  outputs,
}: StoredResource): Pick<S3ClientConfig, "region" | "profile" | "credentials"> {
  const { profile, accessKey: accessKeyId, secretKey: secretAccessKey, token: sessionToken } = provider;
  const own = { profile, credentials: accessKeyId && { accessKeyId, secretAccessKey, sessionToken } };
  const isGiven = process.env.AWS_PROFILE ?? process.env.AWS_ACCESS_KEY_ID;
  return { ...PATIENCE, region: outputs.region ?? provider.region, ...(isGiven ? {} : own) };
}

const cannotRead =
  (what: string) =>
  ({ name, message }: Error): never => {
    const advice = "Give credentials that may read it, with AWS_PROFILE or in the environment";
    throw new BadInput(`Cannot read ${what} (${name}: ${message}). ${advice}`);
  };

type Reader = (key: string) => Promise<{ report?: Heartbeat; ageMs: number }>;

/** A report's age is by S3's clock alone. */
function reportReader(s3: S3, Bucket: string, folder: string): Reader {
  let now = Date.now();
  s3.middlewareStack.add(
    (next) => async (request) => {
      const result = await next(request);
      now = Date.parse((result.response as { headers: Record<string, string> }).headers.date) || now;
      return result;
    },
    { step: "deserialize" },
  );
  return async (key) => {
    try {
      const { Body, LastModified } = await s3.getObject({ Bucket, Key: folder + key });
      return { report: parse(heartbeat, await Body!.transformToString()), ageMs: now - +LastModified! };
    } catch (error) {
      return error instanceof NoSuchKey ? { ageMs: Infinity } : cannotRead(`s3://${Bucket}`)(error as Error);
    }
  };
}

async function groupsOf(client: AutoScaling, clusterId: string): Promise<AutoScalingGroup[]> {
  const Filters = [{ Name: "tag-key", Values: [`kubernetes.io/cluster/${clusterId}`] }];
  const groups: AutoScalingGroup[] = [];
  for await (const page of paginateDescribeAutoScalingGroups({ client }, { Filters })) {
    groups.push(...page.AutoScalingGroups!);
  }
  return groups;
}

/** @param readyNodes Empty if no controller can list the Nodes. */
async function surveyPool(group: AutoScalingGroup, read: Reader, readyNodes: Set<string>): Promise<Survey> {
  const { Tags = [], Instances = [], DesiredCapacity = 0, MixedInstancesPolicy } = group;
  const pool = Tags.find(({ Key }) => Key === LABELS.pool)?.Value ?? group.AutoScalingGroupName!;
  const machines = await inBatches(Instances, async ({ InstanceId, LifecycleState }): Promise<Sighting> => {
    const name = InstanceId!;
    const { report } = await read(`${workerReportPrefix(pool)}${name}.json`);
    // A worker that is ready reports only once a day.
    const lapse =
      readyNodes.size > 0 ? "was ready, but its Node is not now" : "was ready, and no controller can list the Nodes";
    const hasLapsed = report?.stage === "ready" && !readyNodes.has(name);
    const silence = report ? (hasLapsed ? lapse : undefined) : "has never reported";
    return { name, pool, report, flatcar: report?.flatcar, silence, isLeaving: LifecycleState?.startsWith("Terminat") };
  });
  const staying = machines.filter(({ isLeaving }) => !isLeaving).length;
  const version = MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification?.Version;
  const old = Instances.filter(({ LaunchTemplate }) => LaunchTemplate && LaunchTemplate.Version !== version).length;
  return {
    machines,
    problems: staying < DesiredCapacity ? [`the pool ${pool} has ${staying} of ${DesiredCapacity} workers`] : [],
    unfinished: old > 0 ? [`the pool ${pool} has ${old} of its workers left to replace`] : [],
  };
}

function unbegunPools(cluster: StoredCluster): string[] {
  return cluster.resources
    .filter(({ kind, outputs }) => kind === "WorkerPool" && outputs.goal)
    .filter(
      ({ name, outputs }) =>
        !findResource(cluster, "BucketObjectv2", `${name}/config`)?.inputs.key.endsWith(outputs.goal),
    )
    .map(({ name }) => `the pool ${name} has yet to take its change`);
}

export async function surveyAws(cluster: StoredCluster): Promise<Survey> {
  const wrapper = cluster.resources.find(
    ({ kind, inputs }) => kind === "BucketObjectv2" && WRAPPER_KEY.test(inputs.key),
  );
  const clusterId = findResource(cluster, "Role")?.inputs.name.replace(/-controllers$/, "");
  if (!wrapper || !clusterId)
    throw new BadInput(`The cluster "${cluster.name}" has no machines yet. Run \`pulumi up\``);
  const settings = clientSettings(wrapper);
  const read = reportReader(new S3(settings), wrapper.inputs.bucket, wrapper.inputs.key.replace(WRAPPER_KEY, ""));

  const names = cluster.resources.filter(({ kind }) => kind === "NetworkInterface").map(({ name }) => name);
  const controllers = await inBatches(names.sort(), async (name): Promise<Sighting> => {
    const { report, ageMs } = await read(heartbeatKey(name));
    const lapse = ageMs > SILENCE_MS ? `has not reported for ${duration(ageMs / 1000)}` : undefined;
    const silence = report ? lapse : "has never reported";
    return { name, report, flatcar: report?.flatcar, vitals: report?.vitals, silence };
  });
  const readyNodes = new Set(controllers.flatMap(({ report, silence }) => (silence ? [] : report!.readyNodes)));
  const groups = await groupsOf(new AutoScaling(settings), clusterId).catch(cannotRead("the Auto Scaling groups"));
  const pools = await inBatches(groups, (group) => surveyPool(group, read, readyNodes));

  const goal = findResource(cluster, "ControllerPool")?.outputs.goal ?? {};
  const resizes = ({ name, report }: Sighting, type = goal[name]?.instanceType): string[] =>
    report && type && report.instanceType !== type ? [`${name} has yet to restart as ${type}`] : [];
  return {
    machines: [...controllers, ...pools.flatMap(({ machines }) => machines)],
    problems: pools.flatMap(({ problems }) => problems),
    unfinished: [
      ...controllers.flatMap((one) => [...leftToDo(one, goal[one.name]?.configHash), ...resizes(one)]),
      ...unbegunPools(cluster),
      ...pools.flatMap(({ unfinished }) => unfinished),
    ],
  };
}

export async function backupsOnAws(cluster: StoredCluster, limit: number): Promise<BackupList[]> {
  const bucket = findResource(cluster, "Bucket", "backups");
  if (!bucket) throw new BadInput(`The cluster "${cluster.name}" has no bucket for backups. Set backups.enabled`);
  const s3 = new S3(clientSettings(bucket));
  return [await backupsInBucket(s3, bucket.id!, "", limit).catch(cannotRead(`s3://${bucket.id}`))];
}
