import { readFileSync } from "node:fs";
import path from "node:path";
import { prepareCniPlugins } from "./downloads";

/** The cluster arguments that the lab adds to. Others pass through unchanged. */
export interface ClusterArguments {
  kubelet?: { config?: Record<string, unknown>; [name: string]: unknown };
  network?: Record<string, unknown>;
  downloads?: Record<string, unknown>;
  controllers?: { snippets?: string[]; [name: string]: unknown };
  [name: string]: unknown;
}

/** A user namespace is delegated no cgroup controller, and its disk and memory are the host's. */
export const kubeletConfig = {
  cgroupDriver: "cgroupfs",
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  featureGates: { KubeletInUserNamespace: true },
  evictionHard: { "memory.available": "0%", "nodefs.available": "0%", "imagefs.available": "0%" },
  imageGCHighThresholdPercent: 100,
};

/** Adds what any cluster of these machines needs, on any platform. The caller's own values win. */
export async function withMachineArguments(cluster: ClusterArguments): Promise<ClusterArguments> {
  const { url, sha256 } = await prepareCniPlugins();
  return {
    ...cluster,
    kubelet: { ...cluster.kubelet, config: { ...kubeletConfig, ...cluster.kubelet?.config } },
    // The table's size is a setting of the host's kernel.
    network: { conntrackMaxPerCore: 0, ...cluster.network },
    downloads: { cniPlugins: { amd64: { url, sha256 } }, ...cluster.downloads },
  };
}

/** For clusters with mirrors, which give containerd a config file of the package's: what the lab's own file sets. */
export const labContainerd = {
  config:
    readFileSync(path.join(__dirname, "root/usr/share/containerd/config.toml"), "utf8") + "SystemdCgroup = false\n",
};
