// Whether each kind of node has what its kubelet, its runtimes and its network need.
import { isDeepStrictEqual } from "node:util";
import { combine, type Findings, type Problem, when } from "../../input/problems";
import { withFlags } from "../../kubelet/effective";
import { extraMounts, namedPaths } from "../../kubelet/mounts";
import { MOST_PODS } from "../../kubelet/on-the-node";
import { needsOwnConfig } from "../../node/containerd";
import { settingsWithoutEffect, unmetNeeds } from "../../node/needs";
import { hasSwap, supplies } from "../../node/users-files";
import { FOLDERS } from "../../versions";
import { blameSnippets, type NodeKind } from "../node-kinds";
import { clusterMounts, isEmptyList } from "../resolve";
import type { Roster } from "../roster";
import { checkContainerd, checkRegistries } from "./containerd";

const STUB = "/run/systemd/resolve/stub-resolv.conf";
/** What every node has, among the paths that a kubelet may be given. */
const PRESENT = [FOLDERS.scripts, "/etc/resolv.conf", "/run/systemd/resolve/resolv.conf", "/dev/null", STUB];

function checkKubelet({ settings }: Roster, { pool, users }: NodeKind): Problem[] {
  const given = withFlags(pool.kubelet.config, pool.kubelet.extraArgs);
  const own = withFlags(pool.given.kubelet.config, pool.given.kubelet.extraArgs);
  const problem = (isWrong: unknown, setting: string, message: string): Problem[] =>
    when(isWrong, setting in own ? `${pool.path}.kubelet` : "kubelet", `${setting} ${message}`);
  const isRefusedElsewhere = (setting: string, path: string): boolean =>
    setting.startsWith("image-credential") &&
    (settings.downloads.ecrCredentialProvider !== undefined || (setting.endsWith("dir") && path.startsWith("/etc")));
  const isSelfHosted = settings.selfHostedKubelet && pool.role === "worker";
  return [
    ...namedPaths(given).flatMap(({ setting, path, isWritten }) => [
      ...problem(
        !isWritten &&
          !isRefusedElsewhere(setting, path) &&
          path.startsWith("/") &&
          !PRESENT.includes(path) &&
          !supplies(users, path),
        setting,
        `names ${path}, which no snippet of ${pool.path} writes. Write it, or correct the path`,
      ),
      ...problem(
        setting === "resolvConf" && path === STUB,
        setting,
        `names systemd's stub, which no pod can reach. Remove it`,
      ),
    ]),
    ...problem(
      Number(given.maxPods) > MOST_PODS && settings.network.cni === "flannel",
      "maxPods",
      `(${given.maxPods}) is more than the ${MOST_PODS} addresses that a node has for its pods. Give ${MOST_PODS} at most`,
    ),
    ...problem(
      given.failSwapOn === true && hasSwap(users),
      "failSwapOn",
      `(true) would stop the kubelet, as a snippet turns swap on. Remove it`,
    ),
    ...when(
      isSelfHosted && !isDeepStrictEqual(extraMounts(given, pool.kubelet.hostPaths), clusterMounts(settings)),
      `${pool.path}.kubelet`,
      "names host paths of its own, but with selfHostedKubelet one DaemonSet serves every pool. Move them to the cluster's kubelet",
    ),
  ];
}

export function checkNodes(roster: Roster, kinds: NodeKind[]): Findings {
  const { settings, shared } = roster;
  const ofKinds = kinds.map((kind) => {
    const { kubelet, containerdConfigs } = kind.pool;
    const needs = {
      network: settings.network,
      kubelet: withFlags(kubelet.config, kubelet.extraArgs),
      hasContainerdConfig: needsOwnConfig(shared, containerdConfigs, settings.registryCredentials),
      hasTimeServers: !isEmptyList(settings.timeServers),
    };
    return {
      problems: [...checkKubelet(roster, kind), ...blameSnippets(kind, (config) => unmetNeeds(config, needs))],
      warnings: blameSnippets(kind, settingsWithoutEffect),
    };
  });
  return combine(...ofKinds, { problems: [...checkContainerd(roster, kinds), ...checkRegistries(roster)] });
}
