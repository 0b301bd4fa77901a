// What assets/scripts/node-status prints, and what follows from it.
import { z } from "zod";
import type { Problem } from "../problems";
import { minorOf } from "../versions";

/** The stages at which a controller is not yet a working member of the control plane. */
const BEFORE_SERVING = ["disk", "etcd", "kubelet", "control-plane"];

export const nodeStatus = z.object({
  /** On AWS, the instance id. */
  node: z.string(),
  instanceType: z.string().default(""),
  configHash: z.string(),
  kubernetesVersion: z.string(),
  /** The version of the last API server that served on this member's data. Empty if none has. */
  servedVersion: z.string().default(""),
  /** The first stage that it has not passed, or `ready`. */
  stage: z.string(),
  error: z.string().default(""),
  /** It is in the middle of applying a plan. */
  changing: z.boolean().default(false),
  /** Why the plan with this hash is not applied. A final failure is not tried again. */
  failure: z.object({ hash: z.string(), final: z.boolean(), error: z.string() }).nullish(),
  readyNodes: z.array(z.string()).default([]),
});

export type NodeStatus = z.output<typeof nodeStatus>;

export const isReady = (status: NodeStatus): boolean => status.stage === "ready" && !status.changing;
export const isServing = (status: NodeStatus): boolean => !BEFORE_SERVING.includes(status.stage) && !status.changing;
export const hasEtcd = (status: NodeStatus): boolean => !["disk", "etcd"].includes(status.stage);

export function describeStage({ stage, error, changing }: NodeStatus): string {
  if (changing) return "is applying a change";
  return stage === "ready" ? "is ready" : `is at the stage "${stage}"${error && `: ${error}`}`;
}

/** No controller has yet taken, or served, the minor version that is wanted. */
export function beginsUpgrade(wanted: string, statuses: NodeStatus[]): boolean {
  const served = statuses.flatMap(({ servedVersion }) => servedVersion || []);
  const versions = [...served, ...statuses.map(({ kubernetesVersion }) => kubernetesVersion)];
  return served.length > 0 && versions.every((version) => minorOf(version) < minorOf(wanted));
}

/** Kubernetes moves one minor version at a time, and only up. */
export function versionProblems(wanted: string, statuses: Record<string, NodeStatus>): Problem[] {
  for (const [name, { servedVersion }] of Object.entries(statuses)) {
    const step = minorOf(wanted) - minorOf(servedVersion);
    if (servedVersion === "" || step === 0 || step === 1) continue;
    const fix =
      step < 0
        ? `Kubernetes cannot go back a minor version. Give a 1.${minorOf(servedVersion)} release`
        : `Upgrade one minor version at a time, with a \`pulumi up\` for each`;
    return [{ path: "kubernetesVersion", message: `is ${wanted}, but ${name} runs ${servedVersion}. ${fix}` }];
  }
  return [];
}
