// What the kubelet's settings need of its host, for assets/scripts/prepare-kubelet and kubelet-wrapper.
import { seconds } from "../input/fields";
import { type Fields, valueAt } from "../input/shape";
import { CGROUP_SETTINGS, extraMounts, sliceOf } from "../kubelet/mounts";
import { type Environment, fingerprint } from "../text";

const RESERVATIONS = ["kubeReserved.cpu", "kubeReserved.memory", "systemReserved.cpu", "systemReserved.memory"];

/** One variable for each, so that nothing ever splits a value into words. */
export const numbered = (prefix: string, values: string[]): Environment =>
  Object.fromEntries(values.map((value, index) => [`${prefix}_${String(index).padStart(3, "0")}`, value]));

/** Those that the node works out from its size. The user's own stay, and so do those that others must add up to. */
function reservationsOf(given: Fields): string[] {
  const enforced = String(given.enforceNodeAllocatable ?? "");
  return RESERVATIONS.filter(
    (name) =>
      valueAt(given, name.split(".")) === undefined &&
      // As a limit, an amount of ours would throttle or kill the system's services.
      !enforced.includes(name.replace(/Reserved.*/, "-reserved")) &&
      !(name.endsWith("memory") && given.memoryManagerPolicy === "Static") &&
      // A fraction more could take another whole CPU from the pods.
      !(name.endsWith("cpu") && given.cpuManagerPolicy === "static"),
  );
}

/** @param given The user's settings, flags included. */
export function hostEnvironment(given: Fields, hostPaths: string[] | undefined, isController: boolean): Environment {
  const { folders, reads } = extraMounts(given, hostPaths);
  const reserved = (resource: string): unknown[] =>
    ["kubeReserved", "systemReserved"].map((field) => valueAt(given, [field, resource]));
  const cpus = [given.reservedSystemCPUs, given.cpuManagerPolicyOptions, reserved("cpu")];
  return {
    KUBELET_ROLE: isController ? "controller" : "worker",
    KUBELET_MAX_PODS: Number(given.maxPods || 110),
    KUBELET_RESERVES: reservationsOf(given).join(" "),
    // Each with all that its checkpoint depends on.
    KUBELET_CPU_POLICY: `${given.cpuManagerPolicy || "none"} ${fingerprint(cpus)}`,
    KUBELET_MEMORY_POLICY: `${given.memoryManagerPolicy || "None"} ${fingerprint([given.reservedMemory])}`,
    KUBELET_SLICES: CGROUP_SETTINGS.flatMap((name) => sliceOf(String(given[name] ?? "")) ?? []).join(" "),
    ...numbered("KUBELET_FOLDER", folders),
    ...numbered("KUBELET_READS", reads),
  };
}

/** logind must hold a shutdown back for as long as the kubelet takes to stop the pods. */
export function logindConfig({ shutdownGracePeriod, shutdownGracePeriodByPodPriority: byPriority }: Fields): string {
  const periods = (byPriority ?? []) as { shutdownGracePeriodSeconds?: number }[];
  const total = periods.reduce((sum, period) => sum + (period.shutdownGracePeriodSeconds ?? 0), 0);
  return `[Login]\nInhibitDelayMaxSec=${Math.ceil(Math.max(5, total, seconds(shutdownGracePeriod) || 0))}\n`;
}
