import { isIPv4 } from "node:net";
import { overlaps, prefixLength } from "../addresses";
import { envFile } from "../text";
import { FILES } from "../versions";
import { type NodeFile, plainFile, readAsset, secretFile } from "./files";
import type { NetworkSettings, ProxySettings } from "./settings";

/** A range matches only a URL that holds an address: those of nodes, etcd members and the metadata service. */
const NEVER_PROXIED = [
  "localhost",
  "127.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.168.0.0/16",
];

/** Those of these names, addresses and ranges that would go to a proxy. */
export function stillProxied(hosts: string[]): string[] {
  const isDirect = (host: string): boolean => {
    const range = isIPv4(host) ? `${host}/32` : host;
    return (
      range.includes("/") &&
      NEVER_PROXIED.slice(1).some((wide) => overlaps(wide, range) && prefixLength(wide) <= prefixLength(range))
    );
  };
  return [...new Set(hosts)].filter((host) => !isDirect(host)).sort();
}

/** In both spellings, as curl reads only `http_proxy` and some programs only the capitals. Empty with no proxy. */
export function proxyEnvironment(proxy: ProxySettings | undefined, network: NetworkSettings): Record<string, string> {
  if (proxy === undefined) return {};
  const cluster = [network.podCidr, network.serviceCidr, ".svc", `.${network.clusterDomain}`];
  const variables = Object.entries({
    HTTP_PROXY: proxy.httpProxy,
    HTTPS_PROXY: proxy.httpsProxy ?? proxy.httpProxy,
    NO_PROXY: [...new Set([...NEVER_PROXIED, ...cluster, ...proxy.noProxy])].join(","),
  });
  return Object.fromEntries(
    variables.flatMap(([name, value]) =>
      value === undefined ? [] : [name, name.toLowerCase()].map((n) => [n, value]),
    ),
  );
}

/** In an env file, since systemd would expand the `%` of a password in a unit. common.sh reads it for our scripts. */
export function proxyFiles(proxy: ProxySettings | undefined, network: NetworkSettings): NodeFile[] {
  if (proxy === undefined) return [];
  const dropIn = readAsset("config/proxy-drop-in.conf");
  return [
    secretFile(FILES.proxyEnv, envFile(proxyEnvironment(proxy, network)), "containerd.service", "docker.service"),
    plainFile(FILES.containerdProxyDropIn, dropIn, "containerd.service"),
    plainFile(FILES.dockerProxyDropIn, dropIn, "docker.service"),
  ];
}
