import { when } from "../cluster/checks";
import type { ClusterSpec, SettingsSpec } from "../cluster/schema";
import type { Findings, Problem } from "../problems";
import { FOLDERS } from "../versions";
import { type Component, FLAG_RULES, type FlagRules } from "./flag-rules";
import { READABLE_FOLDERS } from "./static-pods";

/** Values that would stop a component or cut it off, each with the reason and the fix. */
const HARMFUL: [Component, string, RegExp, string][] = [
  ["apiServer", "authorization-mode", /\bAlwaysAllow\b/, "would let anyone do anything. Grant access with RBAC"],
  [
    "apiServer",
    "disable-admission-plugins",
    /\bNodeRestriction\b/,
    "would let a node pose as another. Leave NodeRestriction on",
  ],
  ["apiServer", "shutdown-delay-duration", /^(?!(0|\d\ds|\ds|[1-3]m)$)/, "is not valid. Give 0s to 99s, or 1m to 3m"],
  ["controllerManager", "bind-address", /^(?!(0\.0\.0\.0|127\.0\.0\.1|::)$)/, "would fail its probes. Give 0.0.0.0"],
  ["scheduler", "bind-address", /^(?!(0\.0\.0\.0|127\.0\.0\.1|::)$)/, "would fail its probes. Give 0.0.0.0"],
];

const pathOf = (component: Component, flag: string): string => `${component}.extraArgs.${flag}`;

function flagProblems(component: Component, flag: string, value: string): Problem[] {
  const { owned }: FlagRules = FLAG_RULES[component];
  const advice = owned.find(([names]) => names.test(flag))?.[1];
  if (advice) return [{ path: pathOf(component, flag), message: `cannot be set: ${advice}` }];
  const harm = HARMFUL.find(([on, name, values]) => on === component && name === flag && values.test(value))?.[3];
  const isOutOfSight =
    component !== "kubeProxy" &&
    /(^|-)(file|config)$/.test(flag) &&
    value.startsWith("/") &&
    !READABLE_FOLDERS.some((folder) => value.startsWith(`${folder}/`));
  const unseen = `is a file that the pod cannot see. Write it under ${FOLDERS.controlPlaneConfig} with controllers.snippets`;
  return when(harm ?? isOutOfSight, pathOf(component, flag), `${JSON.stringify(value)} ${harm ?? unseen}`);
}

export function checkExtraArgs(settings: SettingsSpec): Problem[] {
  return (Object.keys(FLAG_RULES) as Component[]).flatMap((component) =>
    Object.entries(settings[component].extraArgs).flatMap(([flag, value]) => flagProblems(component, flag, value)),
  );
}

export function checkControlPlane(spec: ClusterSpec): Partial<Findings> {
  const onlyTls13 = when(
    spec.aws && spec.apiServer.extraArgs["tls-min-version"] === "VersionTLS13",
    pathOf("apiServer", "tls-min-version"),
    '"VersionTLS13" would fail the health check of AWS\'s balancer. Give VersionTLS12',
  );
  return { problems: [...checkExtraArgs(spec), ...onlyTls13] };
}
