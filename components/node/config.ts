import { IGNITION_VERSION, type IgnitionConfig, type IgnitionFile, mergeIgnition } from "../ignition";
import { stableJson } from "../text";
import { FILES, FOLDERS } from "../versions";
import { encode, type NodeFile, plainFile } from "./files";
import type { NodeModel } from "./model";
import { isInstallable, type Plan } from "./plan";
import { ignitionTrust } from "./trust";

/** Flatcar's own reboot coordinator neither drains a node nor asks whether etcd can spare it. */
const MASKED_UNITS = ["locksmithd.service"];

/** Where a store keeps one of our scripts. One that it does not keep is inline. */
export type ScriptLocator = (name: string) => string | undefined;

export function ignitionFile(file: NodeFile, locate?: ScriptLocator): IgnitionFile {
  const url = file.script && locate?.(file.script);
  const { digest, base64 } = encode(file.content);
  const contents = url
    ? { source: url, verification: { hash: `sha512-${digest}` } }
    : { source: `data:;base64,${base64}` };
  const owners = file.owner === undefined ? {} : { user: { id: file.owner }, group: { id: file.owner } };
  // After a failure Ignition runs again, over what it has already written.
  return { path: file.path, mode: file.mode, overwrite: true, contents, ...owners };
}

/** The record that the applier keeps, as a first boot leaves it. */
function appliedRecord({ hash, machine, kubernetesVersion, enabled, files }: Plan): NodeFile {
  const paths = files.map((file) => file.path);
  const restarts = Object.fromEntries(files.map((file) => [file.path, file.restarts]));
  return plainFile(FILES.applied, stableJson({ hash, machine, kubernetesVersion, enabled, paths, restarts }) + "\n");
}

/** The Ignition config that brings a new machine to the state that `plan` describes. */
export function toIgnition(node: NodeModel, plan: Plan, locate?: ScriptLocator): string {
  const ours: IgnitionConfig = {
    ignition: { version: IGNITION_VERSION, ...ignitionTrust(node.trustedCertificates) },
    storage: {
      directories: [{ path: FOLDERS.staticPods, mode: 0o755 }],
      files: [...node.files, appliedRecord(plan)].map((file) => ignitionFile(file, locate)),
    },
    systemd: {
      units: [
        ...node.units.map((unit) => ({
          name: unit.name,
          contents: unit.contents,
          ...(isInstallable(unit) && { enabled: true }),
        })),
        ...MASKED_UNITS.map((name) => ({ name, mask: true })),
      ],
    },
  };
  return stableJson(mergeIgnition(ours, node.users));
}

/** User data that names the real config, and so stays small whatever that holds. */
export function pointerTo(url: string, hash?: string): string {
  const replace = { source: url, ...(hash && { verification: { hash: `sha512-${hash}` } }) };
  return JSON.stringify({ ignition: { version: IGNITION_VERSION, config: { replace } } });
}
