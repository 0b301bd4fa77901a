// CoreDNS's config, from `coreDns`.
import { type Problem, when } from "../input/problems";
import { nearest, words } from "../input/shape";
import type { CoreDns } from "../spec/schema/control-plane";
import { sortedEntries } from "../text";

/** From CoreDNS's plugin.cfg. */
const PLUGINS = words(`acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec dnstap
  erratic errors etcd file forward geoip grpc grpc_server header health hosts https https3 import k8s_external
  kubernetes loadbalance local log loop metadata minimal multisocket nomad nsid on pprof prometheus proxyproto quic ready
  reload rewrite root route53 secondary shed sign template timeouts tls trace transfer tsig view whoami`);
const RESERVED = words("bind health kubernetes prometheus ready tls");
const ON_DISK = words("auto file import");

interface Entry {
  words: string[];
  lines: string[];
}

/** Each plugin or server block at the top of the text. Undefined if its braces do not pair up. */
function entriesIn(text: string): Entry[] | undefined {
  const entries: Entry[] = [];
  let depth = 0;
  for (const line of text.split(/\r\n?|\n/).map((each) => each.replaceAll("\u00A0", " ").trimEnd())) {
    const tokens = (line.match(/"(?:\\.|[^"\\])*"|#.*|\S+/g) ?? []).filter((token) => !token.startsWith("#"));
    if (tokens.length === 0) continue;
    if (depth === 0) entries.push({ words: tokens, lines: [] });
    entries.at(-1)!.lines.push(depth === 0 ? line.trim() : line);
    for (const token of tokens) depth += Number(token === "{") - Number(token === "}");
    if (depth < 0) return undefined;
  }
  return depth === 0 ? entries : undefined;
}

const isServerBlock = ({ words: line }: Entry): boolean =>
  !PLUGINS.includes(line[0]) && line.includes("{") && /[.:]/.test(line[0]);
const block = (head: string, lines: string[]): string[] => [`${head} {`, ...lines.map((line) => `    ${line}`), "}"];

export function corefile(
  domain: string,
  { upstreams = ["/etc/resolv.conf"], zones = {}, extraConfig = "" }: CoreDns,
): string {
  const entries = entriesIn(extraConfig) ?? [];
  const plugins = entries.filter((entry) => !isServerBlock(entry));
  const unlessGiven = (line: string): string[] =>
    plugins.some(({ words: [name] }) => name === line.split(" ")[0]) ? [] : [line];
  const main = [
    ...unlessGiven("errors"),
    ...block("health", ["lameduck 5s"]),
    "ready",
    ...block(`kubernetes ${domain} in-addr.arpa ip6.arpa`, ["pods insecure", "fallthrough in-addr.arpa ip6.arpa"]),
    "prometheus :9153",
    // Before ours, since the first `forward` that matches a name takes it.
    ...plugins.flatMap(({ lines }) => lines),
    `forward . ${upstreams.join(" ")}`,
    ...["cache 30", "loop", "loadbalance"].flatMap(unlessGiven),
  ];
  const others = sortedEntries(zones).flatMap(([zone, servers]) =>
    block(`${zone}:53`, ["errors", "prometheus :9153", `forward . ${servers.join(" ")}`, "cache 30"]),
  );
  return [...block(".:53", main), ...others, ...entries.filter(isServerBlock).flatMap(({ lines }) => lines), ""].join(
    "\n",
  );
}

function pluginFault([name, first]: string[]): string | false {
  if (!PLUGINS.includes(name)) {
    const near = nearest(name, PLUGINS);
    return `"${name}" is not a CoreDNS plugin. ${near ? `Did you mean ${near}?` : "Give a plugin, or a server block such as example.com:53 { … }"}`;
  }
  if (ON_DISK.includes(name)) return `${name} reads files, and the pods have none. Use hosts or template`;
  if (name === "forward" && first === ".") return "forwards every name. Give those servers in coreDns.upstreams";
  return RESERVED.includes(name) && `${name} is set by the cluster, whose DNS depends on it. Remove it`;
}

export function checkCorefile(domain: string, zones: string[], extraConfig = ""): Problem[] {
  const path = "coreDns.extraConfig";
  const entries = entriesIn(extraConfig);
  if (!entries)
    return when(
      true,
      path,
      "has braces that do not pair up. Put a space before each {, and each } on a line of its own",
    );
  const served = new Set([".", ...zones]);
  const hidesCluster = (zone: string): boolean => zone === domain || zone.endsWith(`svc.${domain}`);
  const blockFault = ({ words: line }: Entry): string | false => {
    for (const key of line.slice(0, line.indexOf("{"))) {
      const [, name, port = "53"] = /^(?:dns:\/\/)?(.*?)(?::(\d+))?,?$/.exec(key.toLowerCase())!;
      const zone = name.replace(/(?<=.)\.$/, "");
      if (port !== "53") continue;
      if (served.has(zone) || hidesCluster(zone))
        return `serves ${zone}, which another block does. Give only its plugins, with no block around them`;
      served.add(zone);
    }
    return false;
  };
  return [
    ...zones.flatMap((zone) =>
      when(hidesCluster(zone), "coreDns.zones", `${zone} holds the cluster's own names. Remove it`),
    ),
    ...entries.flatMap((entry) => {
      const fault = isServerBlock(entry) ? blockFault(entry) : pluginFault(entry.words);
      return when(fault, path, `${fault}`);
    }),
  ];
}
