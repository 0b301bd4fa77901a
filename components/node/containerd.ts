// containerd's config. Flatcar's containerd reads one file, so any setting of ours means stating the rest again.
import type { IgnitionConfig } from "../ignition";
import { type Fields, isPlainObject, valueAt } from "../input/shape";
import { readToml, toToml } from "../input/toml";
import { mapValues, stableJson } from "../text";
import { FILES, FOLDERS } from "../versions";
import { type NodeFile, plainFile, readAsset, secretFile } from "./files";
import { mergeFields } from "./kubelet";
import type { NodeSettings, SharedSettings } from "./settings";
import { hasExtension } from "./users-files";

export const CRI = "io.containerd.grpc.v1.cri";
const RUNC = "io.containerd.runc.v2";

export function needsOwnConfig(
  { images, registryMirrors }: SharedSettings,
  texts: unknown[],
  credentials: object = {},
): boolean {
  return images.pause !== undefined || texts.length + Object.keys({ ...registryMirrors, ...credentials }).length > 0;
}

/** What the config inside Flatcar's extension `nvidia-runtime` adds. Ours takes its place. */
const NVIDIA = {
  default_runtime_name: "nvidia",
  runtimes: { nvidia: { runtime_type: RUNC, options: { BinaryName: "/usr/bin/nvidia-container-runtime" } } },
};

export function containerdConfig(
  { images }: SharedSettings,
  { containerd, registryCredentials = {} }: Pick<NodeSettings, "containerd" | "registryCredentials">,
  users: IgnitionConfig,
): Fields {
  // containerd asks for an account by the host that it calls.
  const accounts = Object.entries(registryCredentials).map(([host, auth]) => [
    host.replace(/^docker\.io$/, "registry-1.$&"),
    { auth },
  ]);
  const cri = {
    enable_selinux: true,
    sandbox_image: images.pause,
    containerd: mergeFields(
      { runtimes: { runc: { runtime_type: RUNC } } },
      hasExtension(users, /^nvidia.runtime/) ? NVIDIA : {},
    ),
    registry: {
      config_path: FOLDERS.registryHosts,
      ...(accounts.length > 0 && { configs: Object.fromEntries(accounts) }),
    },
  };
  const config = containerd.map(readToml).reduce(mergeFields, { version: 2, oom_score: -999, plugins: { [CRI]: cri } });
  // The kubelet's cgroup driver is systemd, so that of every runc must be.
  const runtimes = mapValues(runtimesIn(config), (runtime) =>
    runtime.runtime_type === RUNC ? mergeFields({ options: { SystemdCgroup: true } }, runtime) : runtime,
  );
  return mergeFields(config, { plugins: { [CRI]: { containerd: { runtimes } } } });
}

export function runtimesIn(config: Fields): Record<string, Fields> {
  const runtimes = valueAt(config, ["plugins", CRI, "containerd", "runtimes"]);
  return mapValues(isPlainObject(runtimes) ? runtimes : {}, (runtime) => (isPlainObject(runtime) ? runtime : {}));
}

export function containerdFiles(shared: SharedSettings, settings: NodeSettings, users: IgnitionConfig): NodeFile[] {
  if (!needsOwnConfig(shared, settings.containerd, settings.registryCredentials)) return [];
  const text = toToml(JSON.parse(stableJson(containerdConfig(shared, settings, users))));
  return [
    (settings.registryCredentials ? secretFile : plainFile)(
      FILES.containerdConfig,
      `${text.trim()}\n`,
      "containerd.service",
    ),
    plainFile(FILES.containerdDropIn, readAsset("config/containerd-drop-in.conf"), "containerd.service"),
  ];
}
