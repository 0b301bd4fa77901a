import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { PACKAGE_FOLDER } from "../package";
import { type Environment, sha512 } from "../text";
import { FILES, FOLDERS } from "../versions";

export interface NodeFile {
  path: string;
  mode: number;
  /** The uid and gid. Root if unset. */
  owner?: number;
  content: string;
  /** The units to restart when this file changes. Nothing is inferred: some restarts would harm the node. */
  restarts: string[];
  /** Set for our scripts, which are the same in every cluster and may be fetched from a store. */
  script?: string;
  secret?: boolean;
}

export interface NodeUnit {
  name: string;
  contents: string;
  restarts: string[];
}

const ASSETS = path.join(PACKAGE_FOLDER, "assets");

const texts = new Map<string, string>();
/** By text. Every node of a cluster has the same scripts and units. */
const encodedAssets = new Map<string | Buffer, { digest: string; base64: string }>();

/** A file's SHA-512, and its bytes in base64. */
export function encode(content: string | Buffer): { digest: string; base64: string } {
  return encodedAssets.get(content) ?? { digest: sha512(content), base64: Buffer.from(content).toString("base64") };
}

export function readAsset(name: string): string {
  if (!texts.has(name)) {
    const text = readFileSync(path.join(ASSETS, name), "utf8");
    texts.set(name, text);
    encodedAssets.set(text, encode(text));
  }
  return texts.get(name)!;
}

export const listAssets = (folder: string): string[] => readdirSync(path.join(ASSETS, folder)).sort();

export const WRAPPERS: Record<string, string> = {
  "kubelet-wrapper": FILES.kubeletWrapper,
  "etcd-wrapper": FILES.etcdWrapper,
};

export const scriptPath = (name: string): string => WRAPPERS[name] ?? `${FOLDERS.scripts}/${name}`;

export function script(name: string, ...restarts: string[]): NodeFile {
  return { path: scriptPath(name), mode: 0o755, content: readAsset(`scripts/${name}`), restarts, script: name };
}

export function plainFile(filePath: string, content: string, ...restarts: string[]): NodeFile {
  return { path: filePath, mode: 0o644, content, restarts };
}

export function secretFile(filePath: string, content: string, ...restarts: string[]): NodeFile {
  return { path: filePath, mode: 0o600, content, restarts, secret: true };
}

/** A unit that restarts when its file changes. */
export function unit(name: string): NodeUnit {
  return { name, contents: readAsset(`units/${name}`), restarts: [name] };
}

/** A unit whose change waits for its next start, because a restart would drain, unmount or interrupt. */
export function undisturbedUnit(name: string): NodeUnit {
  return { ...unit(name), restarts: [] };
}

/** What a role or a platform adds to a node. */
export interface NodePart {
  files: NodeFile[];
  units: NodeUnit[];
  /** For node.env, which every script reads. */
  environment: Environment;
  kubeletFlags: Record<string, string>;
}
