// Where a node's images come from.
import { base64, stableJson } from "../text";
import { FOLDERS } from "../versions";
import { type NodeFile, plainFile, secretFile } from "./files";
import type { NodeSettings, SharedSettings } from "./settings";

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

type Accounts = NodeSettings["registryCredentials"];

/** Docker and the kubelet both read it. */
export const DOCKER_ACCOUNTS = "/root/.docker/config.json";

const basicAuth = ({ username, password }: NonNullable<Accounts>[string]): string => base64(`${username}:${password}`);

function hostsFile([registry, mirror]: [string, string]): NodeFile {
  const [host, ...folders] = mirror.split("/");
  const url = JSON.stringify([`https://${host}/v2`, ...folders].join("/"));
  return plainFile(hostsPath(registry), `[host.${url}]\ncapabilities = ["pull", "resolve"]\noverride_path = true\n`);
}

export function registryFiles({ registryMirrors }: SharedSettings, accounts: Accounts): NodeFile[] {
  const auths = Object.entries(accounts ?? {}).map(([host, account]) => [
    host === "docker.io" ? "https://index.docker.io/v1/" : host,
    { auth: basicAuth(account) },
  ]);
  const config = stableJson({ auths: Object.fromEntries(auths) });
  return [
    ...Object.entries(registryMirrors).map(hostsFile),
    ...(auths.length > 0 ? [secretFile(DOCKER_ACCOUNTS, config, "kubelet.service")] : []),
  ];
}
