// Rules across fields, which only the final configuration can be held to.

import { seconds } from "../input/fields";
import type { Problem } from "../input/problems";
import { isPlainObject, valueAt, type Fields } from "../input/shape";
import { withFlags } from "./effective";
import { checkHost, checkReach, checkUnitsOfAmounts, type Conflict } from "./on-the-node";
import { amount } from "./values";

/** The kubelet's own defaults for the fields that the rules compare. */
const DEFAULTS: Fields = {
  enforceNodeAllocatable: ["pods"],
  evictionHard: { "memory.available": "100Mi" },
  imageGCHighThresholdPercent: 85,
  imageGCLowThresholdPercent: 80,
  imageMinimumGCAge: "2m",
  shutdownGracePeriod: "0s",
};

/** A field, its feature gate, and the last minor version in which the gate is known to be off by default. */
const GATED: [string, string, number][] = [
  ["cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod", 34],
  ["crashLoopBackOff.maxContainerRestartPeriod", "KubeletCrashLoopBackOffMax", 34],
  ["imagePullCredentialsVerificationPolicy", "KubeletEnsureSecretPulledImages", 34],
  ["enableSystemLogQuery", "NodeLogQuery", 34],
  ["defaultPodSysctls", "DefaultPodSysctls", 37],
];

/**
 * Checks the configuration that a node ends up with. Values of the wrong type are `checkKubeletSettings`' to report.
 * Pass the node's `extraArgs` too, since flags override fields, and its `minor` version for the feature gates.
 */
export function checkMergedKubeletConfig(
  config: Record<string, unknown>,
  path: string,
  { extraArgs = {}, minor = Infinity }: { extraArgs?: Record<string, string>; minor?: number } = {},
): Problem[] {
  const final = { ...DEFAULTS, ...withFlags(config, extraArgs) };
  const onTheNode = [checkUnitsOfAmounts, checkReach, checkHost];
  return [checkReservations, checkImages, checkEviction, checkShutdown, checkCgroups, checkGates, ...onTheNode]
    .flatMap((check) => [...check(final, minor)])
    .map(([field, message]) => ({ path, message: `${field} ${message}` }));
}

function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function reserved(config: Fields, resource: string): number {
  const [kube, system] = ["kubeReserved", "systemReserved"].map((field) => valueAt(config, [field, resource]) ?? "0");
  return amount(kube) + amount(system);
}

function* checkReservations(config: Fields): Generator<Conflict> {
  if (config.cpuManagerPolicy === "static" && !config.reservedSystemCPUs && reserved(config, "cpu") === 0) {
    yield [
      "cpuManagerPolicy",
      '"static" needs reserved CPU; set reservedSystemCPUs, kubeReserved.cpu or systemReserved.cpu',
    ];
  }
  if (config.cpuManagerPolicy !== "static" && Object.keys(config.cpuManagerPolicyOptions ?? {}).length > 0) {
    yield ["cpuManagerPolicyOptions", 'needs cpuManagerPolicy "static"'];
  }
  if (config.memoryManagerPolicy !== "Static") return;
  const perNode = list(config.reservedMemory).map((entry) => amount(`${valueAt(entry, ["limits", "memory"])}`));
  const total = perNode.reduce((sum, bytes) => sum + bytes, 0);
  const fallback = config.mergeDefaultEvictionSettings ? "100Mi" : "0";
  const needed = reserved(config, "memory") + amount(valueAt(config.evictionHard, ["memory.available"]) ?? fallback);
  if (perNode.length === 0) {
    yield ["memoryManagerPolicy", '"Static" needs reservedMemory; set it for at least one NUMA node'];
  } else if (Math.abs(total - needed) >= 1) {
    const [have, want] = [total, needed].map((bytes) => `${bytes / 2 ** 20}Mi`);
    yield [
      "reservedMemory",
      `adds up to ${have}, but must equal the memory in kubeReserved, systemReserved and evictionHard: ${want}`,
    ];
  }
}

function* checkImages(config: Fields): Generator<Conflict> {
  const {
    imageGCLowThresholdPercent: low,
    imageGCHighThresholdPercent: high,
    imageMaximumGCAge,
    imageMinimumGCAge,
  } = config;
  if (Number(low) >= Number(high)) {
    yield ["imageGCLowThresholdPercent", `(${low}) must be below imageGCHighThresholdPercent (${high}); set both`];
  }
  if (seconds(imageMaximumGCAge) > 0 && seconds(imageMaximumGCAge) <= seconds(imageMinimumGCAge)) {
    yield ["imageMaximumGCAge", `(${imageMaximumGCAge}) must be longer than imageMinimumGCAge (${imageMinimumGCAge})`];
  }
  if (config.serializeImagePulls === true && Number(config.maxParallelImagePulls) > 1) {
    yield ["maxParallelImagePulls", "above 1 needs serializeImagePulls false"];
  }
  if (
    list(config.preloadedImagesVerificationAllowlist).length > 0 &&
    config.imagePullCredentialsVerificationPolicy !== "NeverVerifyAllowlistedImages"
  ) {
    yield [
      "preloadedImagesVerificationAllowlist",
      'needs imagePullCredentialsVerificationPolicy "NeverVerifyAllowlistedImages"',
    ];
  }
}

function* checkEviction({ evictionSoft, evictionSoftGracePeriod }: Fields): Generator<Conflict> {
  for (const [signal, threshold] of Object.entries(isPlainObject(evictionSoft) ? evictionSoft : {})) {
    const disabled = threshold === "0%" || threshold === "100%";
    if (!disabled && !valueAt(evictionSoftGracePeriod, [signal])) {
      yield ["evictionSoft", `has ${signal}, which needs a duration in evictionSoftGracePeriod too`];
    }
  }
}

function* checkShutdown(config: Fields): Generator<Conflict> {
  const { shutdownGracePeriod: total, shutdownGracePeriodCriticalPods: critical } = config;
  if (seconds(critical) > seconds(total)) {
    yield [
      "shutdownGracePeriodCriticalPods",
      `(${critical}) must not be longer than shutdownGracePeriod (${total}); set both`,
    ];
  }
  if (seconds(total) > 0 && list(config.shutdownGracePeriodByPodPriority).length > 0) {
    yield [
      "shutdownGracePeriodByPodPriority",
      'needs shutdownGracePeriod and shutdownGracePeriodCriticalPods set to "0s"',
    ];
  }
  if (seconds(total) > 0 && valueAt(config, ["featureGates", "GracefulNodeShutdown"]) === false) {
    yield ["shutdownGracePeriod", 'must be "0s" while the feature gate GracefulNodeShutdown is off'];
  }
}

function* checkCgroups(config: Fields): Generator<Conflict> {
  const field = "enforceNodeAllocatable";
  const enforced = list(config[field]);
  if (config.cgroupsPerQOS === false && enforced.some((entry) => entry !== "none")) {
    yield [field, `(${enforced.join(", ")}) must be [] when cgroupsPerQOS is false`];
  }
  if (enforced.includes("none") && enforced.length > 1) yield [field, 'cannot mix "none" with other entries'];
  const targets = enforced.map((entry) => `${entry}`.replace("-compressible", ""));
  if (new Set(targets).size < targets.length) yield [field, "names one target twice; keep one"];
  for (const owner of ["kube", "system"]) {
    const cgroup = `${owner}ReservedCgroup`;
    if (targets.includes(`${owner}-reserved`) && !config[cgroup])
      yield [field, `has ${owner}-reserved, which needs ${cgroup}`];
    if (config[cgroup] && config.reservedSystemCPUs) yield [cgroup, "cannot be used with reservedSystemCPUs; keep one"];
  }
  if (config.systemCgroups && !config.cgroupRoot) yield ["systemCgroups", "needs cgroupRoot"];
}

function* checkGates(config: Fields, minor: number): Generator<Conflict> {
  for (const [field, gate, offUntil] of GATED) {
    const value = valueAt(config, field.split("."));
    const used = field === "cpuCFSQuotaPeriod" ? Math.abs(seconds(value) - 0.1) > 1e-9 : value;
    if (used && !(valueAt(config, ["featureGates", gate]) ?? minor > offUntil)) {
      yield [field, `needs the feature gate ${gate}; set featureGates.${gate} to true`];
    }
  }
  if (config.enableSystemLogQuery && config.enableSystemLogHandler === false) {
    yield ["enableSystemLogQuery", "needs enableSystemLogHandler"];
  }
}
