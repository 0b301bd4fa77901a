import { oldestEtcdBefore } from "../etcd/upgrades";
import { versionInTag } from "../etcd/versions";
import { realPath } from "../ignition/snippets/paths";
import type { IgnitionConfig } from "../ignition/types";
import { fingerprint } from "../text";
import { FOLDERS } from "../versions";
import { type NodeFile, type NodePart, type NodeUnit, script, undisturbedUnit } from "./files";
import type { NodeModel } from "./model";
import { type PlannedFile, plannedFile, splitUsersConfig } from "./snippet-parts";

/** The flat list that assets/scripts/run-plan carries out on a running node. */
export interface Plan {
  /** Changes with anything on the node; the node reports it. */
  hash: string;
  /** Changes with what only a first boot can do; the node refuses a plan for another machine. */
  machine: string;
  kubernetesVersion: string;
  /** A controller's etcd, if its image's tag says which, and the oldest release that this one may follow. */
  etcd?: { version: string; follows: string };
  files: PlannedFile[];
  enabled: string[];
  images: NodeModel["images"];
  /** The etcd members to ask before anything is disturbed. */
  requireHealthy: string[];
}

/** For a node that takes plans. Each script comes after those that it starts. */
export function applierPart(isController: boolean): Pick<NodePart, "files" | "units"> {
  const parts = [
    "plan-files.sh",
    "plan-units.sh",
    "plan-images.sh",
    "plan-reboot.sh",
    ...(isController ? ["plan-etcd.sh"] : []),
  ];
  const files = [...parts, "run-plan", "apply-plan", "resume-plan"].map((name) => script(name));
  return { files, units: [undisturbedUnit("resume-plan.service")] };
}

export const isInstallable = (unit: NodeUnit): boolean => unit.contents.includes("\n[Install]\n");

/** @param hardware Whatever else the platform can change only with a new machine. */
export function machineId(users: IgnitionConfig, hardware: unknown): string {
  return fingerprint([splitUsersConfig(users).firstBootOnly, hardware]);
}

function planOwnFile(file: NodeFile): PlannedFile {
  return {
    ...plannedFile(file.path, file.content, file.restarts),
    ...(file.script && { script: true }),
    mode: file.mode.toString(8),
    owner: `${file.owner ?? 0}:${file.owner ?? 0}`,
  };
}

export function toPlan(node: NodeModel, machine: string): Plan {
  const undisturbed = node.units.filter((unit) => unit.restarts.length === 0).map((unit) => unit.name);
  const users = splitUsersConfig(node.users);
  const readersOf = (path: string): string[] =>
    (node.readers[realPath(path)] ?? []).filter((name) => !undisturbed.includes(name));
  const files = [
    ...users.files.map((file) => ({ ...file, restarts: readersOf(file.path) })),
    ...node.units.map((unit) => plannedFile(`${FOLDERS.units}/${unit.name}`, unit.contents, unit.restarts)),
    ...node.files.map(planOwnFile),
  ];
  const enabled = [...new Set([...node.units.filter(isInstallable).map((unit) => unit.name), ...users.enabled])];
  const state = files.map(({ path, mode, owner, sha512 }) => [path, mode, owner, sha512]);
  // Of the images that Docker runs, only etcd's has a 3.x tag.
  const etcdVersion = node.images.docker.map(versionInTag).find(Boolean);
  return {
    hash: fingerprint([machine, state, enabled]),
    machine,
    kubernetesVersion: node.kubernetesVersion,
    etcd: etcdVersion === undefined ? undefined : { version: etcdVersion, follows: oldestEtcdBefore(etcdVersion) },
    files,
    enabled,
    images: node.images,
    requireHealthy: node.peers,
  };
}
