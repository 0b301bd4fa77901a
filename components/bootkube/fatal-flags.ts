// The flags on which a control-plane component would exit. tests/engine/fatal-flags.test.ts holds these to the programs.
import { seconds } from "../input/fields";
import { combine, type Findings, type Problem, when } from "../input/problems";
import { words } from "../input/shape";
import { checkKnownFlag, checkName, GO_BOOLEAN, knownFlags } from "../node/known-flags";
import { PORTS } from "../versions";
import type { Component } from "./flag-rules";

export const PROGRAMS: Record<Component, string> = {
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
  kubeProxy: "kube-proxy",
};

type Flags = Partial<Record<string, string>>;
type Fault = [flag: string, message: string];

const CHOICES: Flags = {
  "audit-log-format": "json legacy",
  "audit-log-mode": "batch blocking blocking-strict",
  "audit-webhook-mode": "batch blocking blocking-strict",
  "authorization-mode": "Node RBAC Webhook ABAC AlwaysDeny AlwaysAllow",
  "detect-local-mode": "ClusterCIDR NodeCIDR BridgeInterface InterfaceNamePrefix",
  "endpoint-reconciler-type": "lease master-count none",
  "kubelet-preferred-address-types": "InternalIP ExternalIP Hostname InternalDNS ExternalDNS",
  "leader-elect-resource-lock": "leases",
  "logging-format": "text json",
  "proxy-mode": "iptables ipvs nftables",
  "storage-backend": "etcd3",
  "tls-min-version": "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13",
};

/** The admission plugins and authorizers that need a file. */
const NEEDS_FILE: Flags = {
  EventRateLimit: "admission-control-config-file",
  ImagePolicyWebhook: "admission-control-config-file",
  Webhook: "authorization-webhook-config-file",
  ABAC: "authorization-policy-file",
};

export const entriesOf = (list = ""): string[] =>
  list
    .split(",")
    .map((entry) => entry.trim())
    .filter(Boolean);

function* faultsAlone(flags: Flags): Generator<Fault> {
  for (const [flag, value = ""] of Object.entries(flags)) {
    const choices = Object.hasOwn(CHOICES, flag) ? words(CHOICES[flag]!) : undefined;
    const wrong = choices && entriesOf(value).find((entry) => !choices.includes(entry));
    if (wrong) yield [flag, `"${wrong}" is not one of ${choices.join(", ")}`];
    const isCount = /^(audit-log-max|max-.*requests-inflight|min-request-timeout|request-timeout|shutdown-)/.test(flag);
    if (isCount && value.startsWith("-")) yield [flag, `"${value}" is negative. Give 0 or more`];
  }
  const chance = Number(flags["goaway-chance"] ?? 0);
  if (chance < 0 || chance > 0.02) yield ["goaway-chance", `${chance} is out of range. Give 0 to 0.02`];
  const lifetime = flags["service-account-max-token-expiration"];
  if (seconds(lifetime) > 0 && seconds(lifetime) < 3600)
    yield ["service-account-max-token-expiration", `"${lifetime}" is too short. Give 1h or more`];
  const suites = entriesOf(flags["tls-cipher-suites"]);
  const isTls13 = flags["tls-min-version"] === "VersionTLS13";
  if (
    suites.length > 0 &&
    !isTls13 &&
    !suites.some((suite) => /^TLS_ECDHE_(RSA|ECDSA)_WITH_AES_128_GCM_SHA256$/.test(suite))
  ) {
    yield ["tls-cipher-suites", "lacks the suite that HTTP/2 requires. Add TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"];
  }
}

function* faultsOfNodePorts({ "service-node-port-range": range }: Flags): Generator<Fault> {
  if (range === undefined) return;
  const [, from, sign, to] = /^(\d+)([-+])(\d+)$/.exec(range) ?? [];
  const [first, last] = [Number(from), Number(to) + (sign === "+" ? Number(from) : 0)];
  const taken = [PORTS.ssh, PORTS.etcdClient, PORTS.etcdPeer, PORTS.api, PORTS.kubelet].find(
    (port) => first <= port && port <= last,
  );
  if (!(first <= last && last <= 65535))
    yield ["service-node-port-range", `"${range}" is not a range of ports. Give one such as 30000-32767`];
  else if (taken)
    yield [
      "service-node-port-range",
      `"${range}" holds ${taken}, which a Service could then take from the nodes. Begin above 10259`,
    ];
}

function* faultsTogether(flags: Flags): Generator<Fault> {
  const [enabled, modes] = [entriesOf(flags["enable-admission-plugins"]), entriesOf(flags["authorization-mode"])];
  for (const [name, file = ""] of Object.entries(NEEDS_FILE)) {
    const isOn = [...enabled, ...modes].includes(name);
    const flag = file.startsWith("admission") ? "enable-admission-plugins" : "authorization-mode";
    if (isOn && !flags[file]) yield [flag, `${name} does not start without a config. Give ${file} too`];
    if (!isOn && flags[file] && flag === "authorization-mode")
      yield [file, `needs the mode ${name}. Give it in authorization-mode`];
  }
  const both = entriesOf(flags["disable-admission-plugins"]).find((name) => enabled.includes(name));
  if (both) yield ["disable-admission-plugins", `${both} is in enable-admission-plugins too. Remove one of the two`];
  if (flags["admission-control"])
    yield ["admission-control", "cannot stand beside enable-admission-plugins, which the cluster sets. Use that"];

  const times = { "lease-duration": "15s", "renew-deadline": "10s", "retry-period": "2s" };
  const [lease, renew, retry] = Object.entries(times).map(([name, usual]) =>
    seconds(flags[`leader-elect-${name}`] ?? usual),
  );
  const given = Object.keys(times)
    .map((name) => `leader-elect-${name}`)
    .find((name) => name in flags);
  if (given && (lease <= renew || renew <= 1.2 * retry)) {
    yield [
      given,
      `gives a lease of ${lease}s, a deadline of ${renew}s and a retry of ${retry}s. Each must be longer than the next, the deadline by a fifth`,
    ];
  }
  const mode = flags["detect-local-mode"];
  const needed = { BridgeInterface: "pod-bridge-interface", InterfaceNamePrefix: "pod-interface-name-prefix" }[
    mode ?? ""
  ];
  if (needed && !flags[needed]) yield ["detect-local-mode", `${mode} needs ${needed}. Give that too`];
}

function checkListedNames(
  path: string,
  flag: string,
  value: string,
  program: string,
  known: ReturnType<typeof knownFlags>,
): Partial<Findings>[] {
  const among = (
    list: string,
    names: string[],
    kind: string,
    isComplete: boolean,
    aliases: string[] = [],
  ): Partial<Findings>[] =>
    names.map((name) =>
      checkName(
        path,
        name,
        [...words(known.names[list] ?? ""), ...aliases],
        `${kind} of ${program}`,
        isComplete && known.isExact,
      ),
    );
  const entries = entriesOf(value);
  if (flag.endsWith("able-admission-plugins")) return among("admission-plugins", entries, "an admission plugin", true);
  if (flag === "tls-cipher-suites")
    return among(
      "cipher-suites",
      entries,
      "a cipher suite",
      true,
      entries.filter((name) => name.endsWith("_POLY1305")),
    );
  if (flag === "controllers") {
    // Each also has an older name, such as tokencleaner, which the help omits.
    const names = entries.map((entry) => entry.replace(/^-/, "")).filter((name) => name.endsWith("-controller"));
    return among("controllers", names, "a controller", true);
  }
  if (flag !== "feature-gates") return [];
  const gates = entries.map((entry) =>
    entry
      .replace(/^kube:/, "")
      .split("=")
      .map((half) => half.trim()),
  );
  const unset = gates.find(([, state]) => state !== undefined && !GO_BOOLEAN.test(state));
  // The help omits the gates that are on for good.
  return [
    { problems: when(unset, path, `"${unset?.join("=")}" would stop ${program}. Give true or false`) },
    ...among(
      "feature-gates",
      gates.map(([name]) => name),
      "a feature gate",
      false,
    ),
  ];
}

export function checkFatalFlags(component: Component, flags: Record<string, string>, minor: number): Findings {
  if (Object.keys(flags).length === 0) return combine();
  const program = PROGRAMS[component];
  const known = knownFlags(program, minor);
  const pathOf = (flag: string): string => `${component}.extraArgs.${flag}`;
  const faults = [faultsAlone, faultsOfNodePorts, faultsTogether].flatMap((check) => [...check(flags)]);
  return combine(
    ...Object.entries(flags).flatMap(([flag, value]) => [
      checkKnownFlag(pathOf(flag), program, known, flag, value),
      ...(flag in known.types ? checkListedNames(pathOf(flag), flag, value, program, known) : []),
    ]),
    { problems: faults.map(([flag, message]): Problem => ({ path: pathOf(flag), message })) },
  );
}
