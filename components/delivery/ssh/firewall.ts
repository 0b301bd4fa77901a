import { type NodePart, plainFile, unit } from "../../node/files";
import { FILES, PORTS } from "../../versions";

export interface Firewall {
  /** These may reach every port. */
  privateCidrs: string[];
  sshAllowedCidrs: string[];
  /** Unset, anyone may. */
  apiAllowedCidrs?: string[];
}

export interface FirewallPlace {
  isController: boolean;
  podCidr: string;
  sshPort?: number;
  /** The addresses outside the private network from which the cluster's own machines reach the API. */
  apiClients: string[];
}

const from = (source: string): string => `${source.includes(":") ? "ip6" : "ip"} saddr ${source}`;

/**
 * A table of its own, replaced in one step: a drop here holds whatever Docker and kube-proxy accept in theirs.
 * No rule has a set, since kube-proxy's older nft can crash on a set that Flatcar's wrote.
 */
function ruleset(
  firewall: Firewall,
  { isController, podCidr, sshPort = PORTS.ssh, apiClients }: FirewallPlace,
): string {
  const { privateCidrs, sshAllowedCidrs, apiAllowedCidrs } = firewall;
  const toApi = `tcp dport ${PORTS.api}`;
  const api = apiAllowedCidrs ? [...apiAllowedCidrs, ...apiClients].map((one) => `${from(one)} ${toApi}`) : [toApi];
  const accepted = [
    "ct state established,related",
    'iifname "lo"',
    "meta l4proto icmp",
    "meta l4proto ipv6-icmp",
    // A DHCP server's answer to a broadcast belongs to no connection.
    "udp sport 67 udp dport 68",
    "udp sport 547 udp dport 546",
    ...[...privateCidrs, podCidr].map(from),
    ...sshAllowedCidrs.map((cidr) => `${from(cidr)} tcp dport ${sshPort}`),
    ...(isController ? api : []),
  ];
  const table = "table inet lokomotive";
  return [
    table,
    `delete ${table}`,
    `${table} {`,
    "  chain input {",
    "    type filter hook input priority 0; policy drop;",
    ...accepted.map((match) => `    ${match} accept`),
    "  }",
    "}",
    "",
  ].join("\n");
}

export function firewallPart(firewall: Firewall | undefined, place: FirewallPlace): Pick<NodePart, "files" | "units"> {
  if (firewall === undefined) return { files: [], units: [] };
  return {
    files: [plainFile(FILES.firewall, ruleset(firewall, place), "host-firewall.service")],
    units: [unit("host-firewall.service")],
  };
}
