// Where a node's images come from.
import { FILES, FOLDERS } from "../versions";
import { type NodeFile, plainFile, readAsset } from "./files";
import type { SharedSettings } from "./settings";

/** As Docker and containerd read a name: `nginx:1` is `library/nginx:1` on docker.io. */
export function splitImage(image: string): { registry: string; rest: string } {
  const [, registry = "docker.io", rest] = /^(?:([^/]*[.:][^/]*|localhost)\/)?(.*)$/.exec(image)!;
  return { registry, rest: registry === "docker.io" && !rest.includes("/") ? `library/${rest}` : rest };
}

/** Docker takes mirrors for docker.io alone, so our own images are renamed. */
export function mirrored(image: string, mirrors: SharedSettings["registryMirrors"]): string {
  const { registry, rest } = splitImage(image);
  return Object.hasOwn(mirrors, registry) ? `${mirrors[registry]}/${rest}` : image;
}

export const hostsPath = (registry: string): string => `${FOLDERS.registryHosts}/${registry}/hosts.toml`;

function hostsFile([registry, mirror]: [string, string]): NodeFile {
  const [host, ...folders] = mirror.split("/");
  const url = JSON.stringify([`https://${host}/v2`, ...folders].join("/"));
  return plainFile(hostsPath(registry), `[host.${url}]\ncapabilities = ["pull", "resolve"]\noverride_path = true\n`);
}

/** Flatcar's containerd reads one file, so a sandbox image or a folder of mirrors means stating the rest again. */
export function containerdFiles({ images, registryMirrors }: SharedSettings): NodeFile[] {
  const hosts = Object.entries(registryMirrors).map(hostsFile);
  if (images.pause === undefined && hosts.length === 0) return [];
  const sandbox = images.pause === undefined ? "" : `sandbox_image = ${JSON.stringify(images.pause)}\n`;
  return [
    ...hosts,
    plainFile(FILES.containerdConfig, readAsset("config/containerd.toml") + sandbox, "containerd.service"),
    plainFile(FILES.containerdDropIn, readAsset("config/containerd-drop-in.conf"), "containerd.service"),
  ];
}
