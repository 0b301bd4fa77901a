// Which versions may follow those that the controllers report.
import semver from "semver";
import { versionInTag } from "../etcd/versions";
import type { Problem } from "../problems";
import { minorOf } from "../versions";
import type { SharedSettings } from "./settings";
import type { NodeStatus } from "./status";

type Statuses = Record<string, NodeStatus>;

/** From etcd's upgrade guides: the release that every member must run before any moves to this minor version. */
const ETCD_PREREQUISITES: Record<number, string> = { 6: "3.5.32", 7: "3.6.11" };

/** The oldest release that `version` may follow. */
export const oldestEtcdBefore = (version: string): string =>
  ETCD_PREREQUISITES[minorOf(version)] ?? `3.${minorOf(version) - 1}.0`;

/** No controller has yet begun to take, or has served, the minor version that is wanted. */
export function beginsUpgrade(wanted: string, statuses: NodeStatus[]): boolean {
  const versions = statuses.flatMap((status) => [status.servedVersion, status.kubernetesVersion, status.changingTo]);
  return (
    statuses.some(({ servedVersion }) => servedVersion) &&
    versions.every((version) => !version || minorOf(version) < minorOf(wanted))
  );
}

/** Kubernetes moves one minor version at a time, and only up. */
function versionProblems(wanted: string, statuses: Statuses): Problem[] {
  for (const [name, { servedVersion }] of Object.entries(statuses)) {
    const step = minorOf(wanted) - minorOf(servedVersion);
    if (servedVersion === "" || step === 0 || step === 1) continue;
    const fix =
      step < 0
        ? `Kubernetes cannot go back a minor version. Give a 1.${minorOf(servedVersion)} release`
        : `Upgrade one minor version at a time, with a \`pulumi up\` for each: first to a 1.${minorOf(servedVersion) + 1} release`;
    return [{ path: "kubernetesVersion", message: `is ${wanted}, but ${name} runs ${servedVersion}. ${fix}` }];
  }
  return [];
}

function forbiddenEtcdStep(running: string, wanted: string): string | undefined {
  const minor = minorOf(running);
  if (minorOf(wanted) < minor)
    return `etcd cannot go back a minor version. Give a 3.${minor} release, or restore a backup`;
  if (semver.gte(running, oldestEtcdBefore(wanted))) return undefined;
  const stops = Array.from({ length: minorOf(wanted) - minor }, (_, step) =>
    oldestEtcdBefore(`3.${minor + step + 1}.0`),
  );
  const way = stops.filter((stop) => semver.gt(stop, running)).join(", then to ");
  return `etcd must first move to ${way} (or a later patch), with a \`pulumi up\` for each step`;
}

function etcdVersionProblems(wanted: string | undefined, statuses: Statuses): Problem[] {
  for (const [name, { etcdVersion }] of Object.entries(statuses)) {
    const fix = wanted && semver.valid(etcdVersion) && forbiddenEtcdStep(etcdVersion, wanted);
    if (fix) return [{ path: "etcd.version", message: `is ${wanted}, but ${name} runs ${etcdVersion}. ${fix}` }];
  }
  return [];
}

export function upgradeProblems({ kubernetesVersion, images }: SharedSettings, statuses: Statuses): Problem[] {
  return [...versionProblems(kubernetesVersion, statuses), ...etcdVersionProblems(versionInTag(images.etcd), statuses)];
}
