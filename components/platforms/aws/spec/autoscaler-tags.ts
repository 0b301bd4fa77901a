// The tags by which the cluster autoscaler finds a group, and imagines a node of one that has none.
import { LABELS } from "../../../versions";
import { AWS_DEFAULTS, type AwsWorkers } from "./schema";

const PREFIX = "k8s.io/cluster-autoscaler";

/** Flatcar's other partitions, and the file system's own needs, rounded up. */
const UNUSABLE_GIB = 8;

export function autoscalerTags(
  clusterId: string,
  pool: AwsWorkers,
  labels: Record<string, string>,
): Record<string, string> {
  if (pool.minSize === undefined) return {};
  const discovery = { [`${PREFIX}/enabled`]: "true", [`${PREFIX}/${clusterId}`]: "owned" };
  if (pool.minSize > 0) return discovery;
  // A tag holds one effect for a key. The last wins, so a mere preference goes first.
  const isHard = (effect: string): number => Number(effect !== "PreferNoSchedule");
  const taints = pool.taints.toSorted((a, b) => isHard(a.effect) - isHard(b.effect));
  const template = [
    ...Object.entries({ ...labels, [LABELS.pool]: pool.name }).map(([key, value]) => [`label/${key}`, value]),
    ...taints.map(({ key, value = "", effect }) => [`taint/${key}`, `${value}:${effect}`]),
    ["resources/ephemeral-storage", `${(pool.diskSize ?? AWS_DEFAULTS.diskSize) - UNUSABLE_GIB}Gi`],
  ];
  return {
    ...discovery,
    ...Object.fromEntries(template.map(([key, value]) => [`${PREFIX}/node-template/${key}`, value])),
  };
}
