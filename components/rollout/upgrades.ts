// Which versions may follow those that the controllers report.
import semver from "semver";
import { forbiddenEtcdStep } from "../etcd/upgrades";
import type { Problem } from "../input/problems";
import type { NodeStatus } from "../node/status";
import { minorOf } from "../versions";
import type { Wanted } from "./state";

type Statuses = Record<string, NodeStatus>;

/** No controller has yet begun to take, or has served, the minor version that is wanted. */
export function beginsUpgrade(wanted: string, statuses: NodeStatus[]): boolean {
  const versions = statuses.flatMap((status) => [status.servedVersion, status.kubernetesVersion, status.changingTo]);
  return (
    statuses.some(({ servedVersion }) => servedVersion) &&
    versions.every((version) => !version || minorOf(version) < minorOf(wanted))
  );
}

/**
 * Kubernetes moves one minor version at a time, and only up. An edit during the first boot can leave controllers further
 * apart. They share their data, so any may catch up with a version that has served it.
 */
function versionProblems(wanted: string, statuses: Statuses): Problem[] {
  const hasServed = Object.values(statuses).some(({ servedVersion }) => minorOf(servedVersion) === minorOf(wanted));
  for (const [name, { servedVersion }] of Object.entries(statuses)) {
    const step = minorOf(wanted) - minorOf(servedVersion);
    if (servedVersion === "" || step === 0 || step === 1 || (step > 0 && hasServed)) continue;
    const fix =
      step < 0
        ? `Kubernetes cannot go back a minor version. Give a 1.${minorOf(servedVersion)} release`
        : `Upgrade one minor version at a time, with a \`pulumi up\` for each: first to a 1.${minorOf(servedVersion) + 1} release`;
    return [{ path: "kubernetesVersion", message: `is ${wanted}, but ${name} runs ${servedVersion}. ${fix}` }];
  }
  return [];
}

function etcdVersionProblems(wanted: string | undefined, statuses: Statuses): Problem[] {
  for (const [name, { etcdVersion }] of Object.entries(statuses)) {
    const fix = wanted && semver.valid(etcdVersion) && forbiddenEtcdStep(etcdVersion, wanted);
    if (fix) return [{ path: "etcd.version", message: `is ${wanted}, but ${name} runs ${etcdVersion}. ${fix}` }];
  }
  return [];
}

export function upgradeProblems(
  wanted: Pick<Wanted, "kubernetesVersion" | "etcdVersion">,
  statuses: Statuses,
): Problem[] {
  return [...versionProblems(wanted.kubernetesVersion, statuses), ...etcdVersionProblems(wanted.etcdVersion, statuses)];
}
