// containerd's settings, and the registries that nodes pull from.
import { type Problem, when } from "../../input/problems";
import { type Fields, valueAt, words } from "../../input/shape";
import { placeOf, readToml } from "../../input/toml";
import { containerdConfig, CRI, runtimesIn } from "../../node/containerd";
import { splitImage } from "../../node/registries";
import { FOLDERS } from "../../versions";
import type { NodeKind } from "../node-kinds";
import type { Roster } from "../roster";

const MOST_KB = 64;
const TOP_KEYS = words(`version root state temp plugin_dir disabled_plugins required_plugins oom_score imports subreaper
  grpc ttrpc debug metrics cgroup timeouts plugins proxy_plugins stream_processors`);
const IN_CRI = ["plugins", CRI];

/** Each with the only value that it may have, if any, and what to do instead. */
const OWNED: [path: string[], only: unknown, advice: string][] = [
  [["version"], 2, `Give version 2, which every Flatcar reads, and put the CRI's settings under plugins."${CRI}"`],
  [["root"], "/var/lib/containerd", "Mount your disk at /var/lib/containerd with a snippet"],
  [["state"], "/run/containerd", "Remove it"],
  [["grpc", "address"], "/run/containerd/containerd.sock", "Remove it"],
  [["imports"], undefined, "An import would replace whole tables of the cluster's. Put its settings here"],
  [[...IN_CRI, "sandbox_image"], undefined, "Use images.pause"],
  [[...IN_CRI, "registry", "mirrors"], undefined, "Use registryMirrors"],
  [[...IN_CRI, "registry", "configs"], undefined, "Use registryCredentials and trustedCertificates"],
  [[...IN_CRI, "registry", "config_path"], FOLDERS.registryHosts, "Write your hosts.toml files under that folder"],
];

function* faultsOfText(text: string): Generator<string> {
  if (text.length > MOST_KB * 1000) return yield `is over ${MOST_KB} kB. Give only the settings that you change`;
  let config: Fields;
  try {
    config = readToml(text);
  } catch (error) {
    if (!placeOf(error)) throw error;
    return yield `is not valid TOML at ${placeOf(error)}. Check its quotes and brackets, and look for no-break spaces and lines that are not TOML`;
  }
  for (const key of Object.keys(config).filter((each) => !TOP_KEYS.includes(each))) {
    yield `has ${key} at its top, where containerd would ignore it. Put it under its plugin's table`;
  }
  for (const name of Object.keys(config.plugins ?? {}).filter(
    (each) => !/^io\.containerd\.(?!cri\.)[\w-]+\.v\d\./.test(each),
  )) {
    yield `names the plugin ${name}, which version 2 lacks. The CRI's settings go under plugins."${CRI}"`;
  }
  for (const [path, only, advice] of OWNED) {
    const value = valueAt(config, path);
    if (value !== undefined && value !== only && String(value) !== "")
      yield `sets ${path.at(-1)}, which the cluster depends on. ${advice}`;
  }
  if (/\bcri\b/.test(String(config.disabled_plugins ?? "")))
    yield "disables the CRI, on which every pod runs. Remove it from disabled_plugins";
}

function* faultsOfMerged(config: Fields, cgroupDriver: unknown): Generator<string> {
  const runtimes = runtimesIn(config);
  const chosen = String(valueAt(config, [...IN_CRI, "containerd", "default_runtime_name"]) ?? "runc");
  if (!(chosen in runtimes))
    yield `makes ${chosen} the default runtime, but has none of that name. Add it under containerd.runtimes`;
  for (const [name, runtime] of Object.entries(runtimes)) {
    if (!runtime.runtime_type)
      yield `gives the runtime ${name} no runtime_type. Give one, such as "io.containerd.runc.v2"`;
    const isSystemd = valueAt(runtime, ["options", "SystemdCgroup"]);
    if (isSystemd === false && cgroupDriver !== "cgroupfs")
      yield `turns SystemdCgroup off for ${name}, but the kubelet's driver is systemd. Remove it`;
  }
}

export function checkContainerd({ shared, pools }: Roster, kinds: NodeKind[]): Problem[] {
  const texts = new Map(pools.flatMap((pool) => pool.containerdConfigs).map(({ path, text }) => [path, text]));
  const alone = [...texts].flatMap(([path, text]) => [...faultsOfText(text)].map((message) => ({ path, message })));
  if (alone.length > 0) return alone;
  return kinds.flatMap(({ pool: { containerdConfigs: configs, kubelet }, users }) => {
    if (configs.length === 0) return [];
    const merged = containerdConfig(shared, { containerd: configs.map(({ text }) => text) }, users);
    return [...faultsOfMerged(merged, kubelet.config.cgroupDriver)].map((message) => ({
      path: configs.at(-1)!.path,
      message,
    }));
  });
}

const isPrivateEcr = (image: string): boolean => /^\d{12}\.dkr[.-]ecr/.test(splitImage(`${image}/`).registry);

/** Docker, containerd or the applier pulls these, and none of them can sign in to ECR. */
const NOT_BY_KUBELET = words("kubelet etcd kubectl pause apiServer controllerManager scheduler");

export function checkRegistries({ settings }: Roster): Problem[] {
  const { images, registryMirrors, registryCredentials = {}, downloads } = settings;
  const fix = "Use ECR Public, or a registry with a lasting password in registryCredentials";
  const imageProblems = Object.entries(images).flatMap(([name, image]) => {
    const isKubelets = !NOT_BY_KUBELET.includes(name);
    const cause = isKubelets
      ? "Give downloads.ecrCredentialProvider too"
      : `Only the kubelet can sign in there, and it does not pull this image. ${fix}`;
    const hasProvider =
      downloads.ecrCredentialProvider ?? settings.kubelet.extraArgs["image-credential-provider-config"];
    return when(
      isPrivateEcr(image) && !(isKubelets && hasProvider),
      `images.${name}`,
      `${image} is in a private ECR registry. ${cause}`,
    );
  });
  return [
    ...imageProblems,
    ...Object.entries(registryMirrors).flatMap(([registry, mirror]) =>
      when(
        isPrivateEcr(mirror),
        `registryMirrors["${registry}"]`,
        `${mirror} is a private ECR registry, to which neither Docker nor containerd can sign in. ${fix}`,
      ),
    ),
    ...Object.keys(registryCredentials).flatMap((host) =>
      when(
        isPrivateEcr(host),
        `registryCredentials["${host}"]`,
        "would lapse after 12 hours, as ECR's passwords do. Use downloads.ecrCredentialProvider",
      ),
    ),
  ];
}
