// What AWS adds to the node model: where a node finds its facts, and how it reports and takes changes.
import {
  controllerKeys,
  heartbeatKey,
  joinKey,
  memberKey,
  requestPrefix,
  restoreKey,
  restorePermitKey,
  s3Url,
  scriptKey,
  WANTED_KEY,
  workerReportPrefix,
} from "../../../delivery/bucket/layout";
import type { EtcdMember, Keeper } from "../../../node/etcd-member";
import { type NodePart, script, scriptPath, undisturbedUnit, unit, WRAPPERS } from "../../../node/files";
import type { ScriptLocator } from "../../../node/config";
import { applierPart } from "../../../node/plan";
import { backupIn, restoreRequest } from "../../../node/restores";
import type { Location } from "./context";

export interface AwsFacts {
  clusterId: string;
  bucket: string;
  location: Location;
}

const AWS_API = scriptPath("aws-api");

/** Only the wrappers are objects of their own. The other scripts are inline. */
export const scriptsIn =
  (bucket: string): ScriptLocator =>
  (name) =>
    WRAPPERS[name] && s3Url(bucket, scriptKey(name));

function awsPart({ clusterId, bucket, location }: AwsFacts, own: Omit<NodePart, "kubeletFlags">): NodePart {
  return {
    kubeletFlags: { "cloud-provider": "external" },
    environment: {
      NODE_FACTS_COMMAND: `${AWS_API} facts`,
      CLUSTER_ID: clusterId,
      ASSET_BUCKET: bucket,
      AWS_REGION: location.region,
      AWS_DNS_SUFFIX: location.dnsSuffix,
      ...own.environment,
    },
    files: [script("aws-api"), script("heartbeat", "heartbeat.service"), ...own.files],
    units: [unit("heartbeat.service"), ...own.units],
  };
}

/** One for each cluster, since IAM can confine a role to nothing narrower. */
export const metricsNamespace = (clusterId: string): string => `Lokomotive/${clusterId}`;

export function awsController(facts: AwsFacts, name: string, machine: string, sendsMetrics = false): NodePart {
  const applier = applierPart(true);
  const timers = ["plan-poller", "worker-roles"].flatMap((timer) => [`${timer}.service`, `${timer}.timer`]);
  return awsPart(facts, {
    environment: {
      HEARTBEAT_KEY: heartbeatKey(name),
      MEMBER_KEY: memberKey(name),
      AUDIT_UPLOAD_COMMAND: `${AWS_API} upload ${facts.bucket}/`,
      METRICS_NAMESPACE: sendsMetrics ? metricsNamespace(facts.clusterId) : undefined,
      PLAN_KEY: controllerKeys(name, machine).plan,
    },
    files: [
      ...applier.files,
      script("poll-plan"),
      script("watch-plan", "plan-watcher.service"),
      script("label-workers"),
      script("admit-instances", "admit-instances.service"),
    ],
    units: [
      ...applier.units,
      ...timers.map(undisturbedUnit),
      ...["plan-watcher.service", "admit-instances.service"].map(unit),
    ],
  });
}

export function awsWorker(facts: AwsFacts, pool: string, group: string, roleId: string): NodePart {
  return awsPart(facts, {
    environment: {
      HEARTBEAT_PREFIX: workerReportPrefix(pool),
      AUTO_SCALING_GROUP: group,
      JOIN_COMMAND: scriptPath("join-instance"),
      JOIN_PREFIX: joinKey(group, `${roleId}:`),
    },
    files: [script("join-instance"), script("lifecycle")],
    units: [undisturbedUnit("lifecycle.service")],
  });
}

/** A member may start as new only on the volume that it was created with, and only if it has never served. */
export function etcdVolume(
  name: string,
  volumeId: string,
  firstVolumeId: string,
): Pick<EtcdMember, "diskSerial" | "mayBootstrapCommand"> {
  return {
    diskSerial: volumeId.replace("-", ""),
    mayBootstrapCommand: volumeId === firstVolumeId ? `${AWS_API} is-absent ${memberKey(name)}` : "false",
  };
}

export function awsKeeper(name: string, backupBucket?: string, restoreFrom?: string): Keeper {
  return {
    permit: `${AWS_API} is-absent ${requestPrefix(name)}`,
    record: `${AWS_API} mark ${requestPrefix(name)}`,
    wanted: `${AWS_API} get ${WANTED_KEY}`,
    upload: backupBucket && `${AWS_API} upload ${backupBucket}/`,
    fetch: restoreFrom && backupIn(restoreFrom) && `${AWS_API} download ${restoreKey(restoreRequest(restoreFrom))}`,
    wait: restoreFrom && `${AWS_API} is-absent ${restorePermitKey(restoreRequest(restoreFrom))}`,
  };
}
