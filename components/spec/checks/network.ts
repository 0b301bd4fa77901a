// Whether the address ranges fit together.
import { isIPv4 } from "node:net";
import { overlaps, prefixLength } from "../../addresses";
import { type Problem, when } from "../../input/problems";
import type { NetworkSettings } from "../../node/settings";
import { plainPart } from "../read";
import { knownTexts } from "../resolve";
import type { SettingsSpec } from "../schema/cluster";

export interface NamedRange {
  name: string;
  cidr: string;
}

const TAKEN_RANGES: NamedRange[] = [
  { name: "the reserved range", cidr: "0.0.0.0/8" },
  { name: "the loopback range", cidr: "127.0.0.0/8" },
  { name: "the link-local range", cidr: "169.254.0.0/16" },
  { name: "the multicast range", cidr: "224.0.0.0/4" },
];

export function overlapProblems({ name, cidr }: NamedRange, others: NamedRange[]): Problem[] {
  return others
    .filter((other) => overlaps(cidr, other.cidr))
    .map((other) => ({
      path: name,
      message: `${cidr} overlaps ${other.name}, ${other.cidr}. Choose ranges that lie apart`,
    }));
}

/** The ranges that the nodes' own network must keep clear of. */
export function clusterRanges({ podCidr, serviceCidr }: NetworkSettings): NamedRange[] {
  return [
    { name: "network.podCidr", cidr: podCidr },
    { name: "network.serviceCidr", cidr: serviceCidr },
    ...TAKEN_RANGES,
  ];
}

export interface NamedAddress {
  path: string;
  address: string;
}

/** The URL's host, if that is an address. */
export function urlAddress(path: string, url: string | undefined): NamedAddress[] {
  const address = url && URL.canParse(url) ? new URL(url).hostname : "";
  return isIPv4(address) ? [{ path, address }] : [];
}

/** Those that a node needs before it runs any pod. */
export function siteAddresses({ proxy, downloads, timeServers }: SettingsSpec): NamedAddress[] {
  const files = Object.entries(downloads).flatMap(([name, each]) =>
    Object.values(each).map((one) => [name, one.url] as const),
  );
  return [
    ...(["httpProxy", "httpsProxy"] as const).flatMap((name) => urlAddress(`proxy.${name}`, plainPart(proxy?.[name]))),
    ...files.flatMap(([name, url]) => urlAddress(`downloads.${name}`, plainPart(url))),
    ...knownTexts(timeServers).flatMap((address = "") => (isIPv4(address) ? { path: "timeServers", address } : [])),
  ];
}

/** A node would send their traffic to its pods. */
export function checkOutsideCluster(network: NetworkSettings, addresses: NamedAddress[]): Problem[] {
  const [pods, services] = clusterRanges(network);
  return addresses.flatMap(({ path, address }) => {
    const range = [pods, services].find(({ cidr }) => overlaps(`${address}/32`, cidr));
    return when(range, path, `${address} lies in ${range?.name}, ${range?.cidr}. Move one of the two`);
  });
}

/** A range that holds the cluster's is merely wide. One inside it is of clients whose answers would go to pods. */
export function checkClients(network: NetworkSettings, path: string, cidrs: string[] = []): Problem[] {
  const [pods, services] = clusterRanges(network);
  return cidrs
    .filter((cidr) => !cidr.includes(":"))
    .flatMap((cidr) =>
      overlapProblems(
        { name: path, cidr },
        [pods, services].filter((range) => prefixLength(cidr) > prefixLength(range.cidr)),
      ),
    );
}

export function checkCapacity({ podCidr }: NetworkSettings, nodes: number): Problem[] {
  const capacity = 2 ** (24 - prefixLength(podCidr));
  const enough = 24 - Math.ceil(Math.log2(nodes));
  return when(
    nodes > capacity,
    "network.podCidr",
    `${podCidr} has room for ${capacity} node${capacity > 1 ? "s" : ""}, at a /24 each, but the cluster may have ${nodes}. Give a /${enough} or wider`,
  );
}

export function checkNetwork(network: NetworkSettings): Problem[] {
  const [pods, services, ...taken] = clusterRanges(network);
  const needsFlannel = (name: "mtu" | "encryptPodTraffic"): Problem[] =>
    when(
      network.cni === "none" && network[name],
      `network.${name}`,
      `${network[name]} is a setting of flannel, but network.cni is none. Remove it, and set it in your own CNI`,
    );
  return [
    ...overlapProblems(pods, [services, ...taken]),
    ...overlapProblems(services, taken),
    ...needsFlannel("mtu"),
    ...needsFlannel("encryptPodTraffic"),
  ];
}
