import ipaddr from "ipaddr.js";
import { CloudState, Instance, ipOf, Rule } from "./state";

/** Where the cloud's own services are on the fabric. */
export interface ServiceAddresses {
  nameserver: string;
  metadata: string;
  /** Undefined while it is unreachable. */
  s3?: string;
  /** Whatever else stands for a server on the internet. */
  internet: string[];
  /** By DNS name. */
  balancers: Map<string, string>;
}

/** One end of a connection, as the other end's rules see it. */
interface Peer {
  address: string;
  securityGroups: string[];
}

type Ports = Pick<Rule, "protocol" | "fromPort" | "toPort">;

const everything: Ports = { protocol: "-1", fromPort: null, toPort: null };
const https: Ports = { protocol: "tcp", fromPort: 443, toPort: 443 };

/** The body of an nftables table that lets through what the security groups do, and nothing else. */
export function firewallRules(state: CloudState, instances: Instance[], services: ServiceAddresses): string {
  const open = (direction: "ingress" | "egress", own: string[], peer: Peer): Ports[] =>
    own.flatMap((id) => state.securityGroups[id]?.[direction] ?? []).filter((rule) => names(rule, peer));
  const peerOf = (instance: Instance): Peer => ({ address: ipOf(instance), securityGroups: instance.securityGroups });
  const outside = (address: string): Peer => ({ address, securityGroups: [] });
  const [forward, input, output]: string[][] = [[], [], []];

  for (const instance of instances) {
    const self = peerOf(instance);
    const egressTo = (peer: Peer): Ports[] => open("egress", self.securityGroups, peer);
    const ingressFrom = (peer: Peer): Ports[] => open("ingress", self.securityGroups, peer);

    for (const other of instances.filter((other) => other !== instance).map(peerOf)) {
      const ports = common(egressTo(other), open("ingress", other.securityGroups, self));
      forward.push(...accept(self.address, other.address, ports));
    }

    for (const server of [services.s3, ...(instance.internetAddress ? services.internet : [])]) {
      if (!server || common(egressTo(outside(server)), [https]).length === 0) continue;
      input.push(...accept(self.address, server, [everything]));
    }

    for (const balancer of state.balancers) {
      const address = services.balancers.get(balancer.dnsName)!;
      const inside = { address: balancer.privateAddress, securityGroups: balancer.securityGroups };
      const own = (direction: "ingress" | "egress", peer: Peer): Ports[] =>
        inside.securityGroups.length === 0 ? [everything] : open(direction, inside.securityGroups, peer);
      output.push(...accept(address, self.address, common(own("egress", self), ingressFrom(inside))));
      // An internet-facing balancer is reached from outside, so neither end is known by its groups.
      if (balancer.isInternal) {
        input.push(...accept(self.address, address, common(egressTo(inside), own("ingress", self))));
      } else if (instance.internetAddress) {
        const ports = common(egressTo(outside(address)), own("ingress", outside(instance.internetAddress)));
        input.push(...accept(self.address, address, ports));
      }
    }
  }

  const hopLimits = instances.map(
    (instance) => `ip saddr ${services.metadata} ip daddr ${ipOf(instance)} ip ttl set ${instance.metadataHopLimit}`,
  );
  const ownServices = `{ ${services.nameserver}, ${services.metadata} }`;
  return [
    chain("forward", forward),
    chain("input", [`iif lo accept`, `ip daddr ${ownServices} accept`, ...input]),
    chain("output", [`oif lo accept`, ...output], hopLimits),
  ].join("\n");
}

function chain(hook: string, rules: string[], first: string[] = []): string {
  const head = `type filter hook ${hook} priority 0; policy drop`;
  return [`chain ${hook} {`, head, ...first, "ct state established,related accept", ...rules, "}"].join("\n");
}

function names(rule: Rule, peer: Peer): boolean {
  if (rule.securityGroup) return peer.securityGroups.includes(rule.securityGroup);
  return rule.cidr !== null && ipaddr.IPv4.parse(peer.address).match(ipaddr.IPv4.parseCIDR(rule.cidr));
}

/** What both ends allow. */
function common(these: Ports[], those: Ports[]): Ports[] {
  return these.flatMap((a) =>
    those.flatMap((b) => {
      if (a.protocol === "-1" || b.protocol === "-1") return [a.protocol === "-1" ? b : a];
      const fromPort = Math.max(a.fromPort ?? 0, b.fromPort ?? 0);
      const toPort = Math.min(a.toPort ?? 65535, b.toPort ?? 65535);
      const overlap = !hasPorts(a) || fromPort <= toPort;
      return a.protocol === b.protocol && overlap ? [{ protocol: a.protocol, fromPort, toPort }] : [];
    }),
  );
}

function hasPorts({ protocol }: Ports): boolean {
  return protocol === "tcp" || protocol === "udp";
}

function accept(source: string, destination: string, allowed: Ports[]): string[] {
  return allowed.map((ports) => {
    const { protocol, fromPort, toPort } = ports;
    const range = fromPort === toPort ? fromPort : `${fromPort}-${toPort}`;
    const match = protocol === "-1" ? "" : hasPorts(ports) ? `${protocol} dport ${range}` : `ip protocol ${protocol}`;
    return `ip saddr ${source} ip daddr ${destination} ${match} accept`;
  });
}
