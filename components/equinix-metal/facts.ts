// What Equinix Metal adds to the node model: a host firewall, as devices have public addresses, and the reserved address.
import { plainFile, unit } from "../node/files";
import type { NodePart } from "../node/model";
import { FILES, PORTS } from "../versions";

/** Routed only within a project. */
const PRIVATE_NETWORK = "10.0.0.0/8";

export interface EquinixFacts {
  isController: boolean;
  podCidr: string;
  sshAllowedCidrs: string[];
  reservedAddress?: string;
  hasCloudController: boolean;
}

/** A table of its own, replaced in one step: a drop here holds whatever Docker and kube-proxy accept in theirs. */
function firewall({ isController, podCidr, sshAllowedCidrs }: EquinixFacts): string {
  const rules = [
    "type filter hook input priority 0; policy drop;",
    "ct state established,related accept",
    'iifname "lo" accept',
    "meta l4proto { icmp, ipv6-icmp } accept",
    ...[PRIVATE_NETWORK, podCidr].map((cidr) => `ip saddr ${cidr} accept`),
    ...sshAllowedCidrs.map((cidr) => `${cidr.includes(":") ? "ip6" : "ip"} saddr ${cidr} tcp dport 22 accept`),
    // Workers come from their public addresses too.
    ...(isController ? [`tcp dport ${PORTS.api} accept`] : []),
  ];
  const table = "table inet lokomotive";
  return [
    table,
    `delete ${table}`,
    `${table} {`,
    "  chain input {",
    ...rules.map((rule) => `    ${rule}`),
    "  }",
    "}",
    "",
  ].join("\n");
}

export function equinixPart(facts: EquinixFacts): NodePart {
  const reservedAddress = facts.isController ? facts.reservedAddress : undefined;
  return {
    kubeletFlags: facts.hasCloudController ? { "cloud-provider": "external" } : {},
    environment: { RESERVED_IP: reservedAddress },
    files: [plainFile(FILES.firewall, firewall(facts), "host-firewall.service")],
    units: [unit("host-firewall.service"), ...(reservedAddress === undefined ? [] : [unit("api-address.service")])],
  };
}
