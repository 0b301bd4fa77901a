// What is wrong only in combination, on any platform.
import { combine, type Findings, type Problem, when } from "../../input/problems";
import { checkKubeletSettings, checkMergedKubeletConfig } from "../../kubelet";
import { kubeletConfiguration } from "../../node/kubelet";
import { FOLDERS, minorOf, NEWEST_MINOR } from "../../versions";
import type { Roster } from "../roster";
import { checkNetwork, checkOutsideCluster, siteAddresses } from "./network";
import { checkOs } from "./os";

function checkKubelets({ settings, pools }: Roster): Findings {
  const minor = minorOf(settings.kubernetesVersion);
  const clusterWide = checkKubeletSettings(settings.kubelet, "kubelet", minor);
  const ofPools = pools.map(({ path, given, kubelet: { config, extraArgs } }) => {
    const own = checkKubeletSettings(given.kubelet, `${path}.kubelet`, minor);
    if (clusterWide.problems.length + own.problems.length > 0) return own;
    const hasOwn = Object.keys({ ...given.kubelet.config, ...given.kubelet.extraArgs }).length > 0;
    const merged = kubeletConfiguration(settings.network, config);
    return {
      ...own,
      problems: checkMergedKubeletConfig(merged, hasOwn ? `${path}.kubelet` : "kubelet", { extraArgs, minor }),
    };
  });
  return combine(clusterWide, ...ofPools);
}

function checkCredentialProviders({ settings: spec, pools }: Roster): Problem[] {
  const levels = [["", spec] as const, ...pools.map(({ path, given }) => [`${path}.`, given] as const)];
  return levels.flatMap(([prefix, { kubelet }]) =>
    Object.entries(kubelet.extraArgs).flatMap(([flag, value]) => {
      const path = `${prefix}kubelet.extraArgs.${flag}`;
      if (spec.downloads.ecrCredentialProvider !== undefined && /^image.credential.provider/.test(flag)) {
        return { path, message: "is set by downloads.ecrCredentialProvider. Remove one of the two" };
      }
      return when(
        /^image.credential.provider.bin.dir$/.test(flag) && /^\/etc(\/|$)/.test(value),
        path,
        `${value} holds programs, but Flatcar mounts /etc noexec. Put them in ${FOLDERS.scripts}, and give that`,
      );
    }),
  );
}

export function checkPools(roster: Roster): Findings {
  const { settings: spec } = roster;
  const warnings = when(
    minorOf(spec.kubernetesVersion) > NEWEST_MINOR,
    "kubernetesVersion",
    `${spec.kubernetesVersion} is newer than 1.${NEWEST_MINOR}, the newest that this package knows. Check its flags and images`,
  );
  return combine(
    {
      problems: [
        ...checkNetwork(spec.network),
        ...checkOutsideCluster(spec.network, siteAddresses(spec)),
        ...checkCredentialProviders(roster),
      ],
      warnings,
    },
    checkOs(roster),
    checkKubelets(roster),
  );
}
