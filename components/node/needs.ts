// What a node runs on, and how a snippet may take it away.
import type { IgnitionConfig } from "../ignition";
import { entriesOf } from "../ignition/snippets/paths";
import { directivesIn } from "../ignition/unit-syntax";
import { isPlainObject, words } from "../input/shape";
import { FILES, FOLDERS } from "../versions";
import { readAsset } from "./files";
import { DOCKER_CONFIG } from "./host";
import type { NetworkSettings } from "./settings";
import { hasExtension, settingLines, textsOf, textsOfUnit } from "./users-files";

export interface Needs {
  network: NetworkSettings;
  /** The kubelet's settings, flags included. */
  kubelet: Record<string, unknown>;
  hasContainerdConfig: boolean;
  hasTimeServers: boolean;
}

const UNITS = words(`containerd.service docker.service docker.socket dbus.service dbus.socket systemd-journald.service
  systemd-networkd.service systemd-sysext.service systemd-sysctl.service systemd-modules-load.service`);

/** A link to /dev/null masks a unit too. */
export function maskedUnits(config: IgnitionConfig): string[] {
  const links = entriesOf(config).filter(
    ({ target, real }) => target === "/dev/null" && real.startsWith(`${FOLDERS.units}/`),
  );
  return [
    ...(config.systemd?.units ?? []).filter(({ mask }) => mask).map(({ name }) => name),
    ...links.map(({ real }) => real.slice(FOLDERS.units.length + 1)),
  ];
}

function* linesUnder(config: IgnitionConfig, folder: RegExp): Generator<[path: string, line: string]> {
  for (const [path, text] of textsOf(config)) {
    if (folder.test(path)) yield* settingLines(text).map((line): [string, string] => [path, line]);
  }
}

function* missingRuntimes(config: IgnitionConfig): Generator<string> {
  const turnedOff = [...linesUnder(config, /^\/etc\/flatcar\/enabled-sysext\.conf$/)].map(([, line]) => line);
  for (const name of ["docker", "containerd"]) {
    const link = `/etc/extensions/${name}-flatcar.raw`;
    const isOff =
      entriesOf(config).some(({ real, target }) => real === link && target === "/dev/null") ||
      turnedOff.includes(`-${name}-flatcar`);
    // Docker's own builds bring containerd with them.
    if (isOff && !hasExtension(config, new RegExp(`^(docker|${name})(?![-_]compose|[-_]buildx)`))) {
      yield `turns off Flatcar's extension ${name}-flatcar, but the kubelet and etcd run on ${name}. Remove that, or add an extension that brings ${name}`;
    }
  }
}

function* missingUnits(config: IgnitionConfig, { kubelet, hasTimeServers }: Needs): Generator<string> {
  const needed = [
    ...UNITS,
    ...(kubelet.resolvConf === undefined ? ["systemd-resolved.service"] : []),
    ...(hasTimeServers ? ["systemd-timesyncd.service"] : []),
  ];
  for (const name of maskedUnits(config).filter((each) => needed.includes(each)))
    yield `${name} cannot be masked: the node needs it`;
}

function* missingModules(config: IgnitionConfig, { network }: Needs): Generator<string> {
  const overlay = network.cni === "flannel" ? [network.encryptPodTraffic ? "wireguard" : "vxlan"] : [];
  const needed = [...words("overlay br_netfilter bridge veth nf_conntrack nf_tables squashfs loop"), ...overlay];
  const loadedByName = words(readAsset("config/modules.conf"));
  for (const [path, line] of linesUnder(config, /^\/etc\/modprobe\.d\/.*\.conf$/)) {
    const [verb, name = ""] = line.replaceAll("-", "_").split(/\s+/);
    const isOff =
      verb === "install" ? !line.includes("modprobe") : verb === "blacklist" && !["squashfs", "loop"].includes(name);
    if (isOff && [...needed, ...loadedByName].includes(name))
      yield `${path} turns off the module ${name}, which the node needs. Remove that line`;
  }
}

const sysctlIn = (line: string): string[] =>
  line
    .replace(/^-/, "")
    .split("=")
    .map((half, index) => (index === 0 ? half.replaceAll("/", ".") : half).trim());

const ourSysctls = (): Map<string, string> =>
  new Map(settingLines(readAsset("config/sysctl.conf")).map((line) => sysctlIn(line) as [string, string]));

function* usersSysctls(config: IgnitionConfig): Generator<[path: string, name: string, value: string]> {
  for (const [path, line] of linesUnder(config, /^\/etc\/sysctl\.d\/.*\.conf$/)) {
    const [name, value] = sysctlIn(line);
    yield [path, name, value];
  }
}

/** Files are read in the order of their names, and the last value wins. */
function* contradictedSysctls(config: IgnitionConfig, { kubelet }: Needs): Generator<string> {
  const ours = ourSysctls();
  for (const [path, given, value] of usersSysctls(config)) {
    const name = given.replace("conf.all.forwarding", "ip_forward");
    if (path < FILES.sysctl || !ours.has(name) || ours.get(name) === value) continue;
    if (/^net\.(ipv4\.ip_forward|bridge\.bridge-nf-call-iptables)$/.test(name)) {
      yield `${path} sets ${given} to ${value}, which would cut pods off from Services and other nodes. Remove that line`;
    } else if (kubelet.protectKernelDefaults && /^(vm|kernel)\./.test(name)) {
      yield `${path} sets ${name} to ${value}, but with protectKernelDefaults the kubelet starts only on ${ours.get(name)}. Remove one of the two`;
    }
  }
}

const FATAL_KERNEL_ARGUMENT =
  /^([1sS]|single|rescue|emergency|systemd\.unit=(?!multi-user|graphical).*|systemd\.unified_cgroup_hierarchy=(0|false|no)|cgroup_disable=.*\b(memory|cpu|pids)\b.*)$/;

export const kernelArgumentFault = (argument: string): string | false =>
  FATAL_KERNEL_ARGUMENT.test(argument) && "would boot a machine on which the kubelet cannot run. Remove it";

function* badBoot(config: IgnitionConfig): Generator<string> {
  for (const argument of config.kernelArguments?.shouldExist ?? []) {
    if (kernelArgumentFault(argument)) yield `the kernel argument ${argument} ${kernelArgumentFault(argument)}`;
  }
  if (textsOf(config).has("/etc/flatcar-cgroupv1"))
    yield "/etc/flatcar-cgroupv1 asks for cgroup v1, which Kubernetes is dropping. Remove it";
}

/** Flatcar gives dockerd the first three as flags, and it refuses a setting that it is given twice. */
const DOCKER_KEYS: Partial<Record<string, string>> = {
  hosts: "Docker would not start. Add a ListenStream to docker.socket instead",
  containerd: "Docker would not start. Remove it",
  "selinux-enabled": "Docker would not start. Set DOCKER_SELINUX in a drop-in instead",
  "userns-remap": "Docker would refuse the kubelet's privileged container. Remove it",
};

function* badDockerConfig(config: IgnitionConfig): Generator<string> {
  const text = textsOf(config).get(DOCKER_CONFIG)?.trim();
  if (!text) return;
  let settings: unknown;
  try {
    settings = JSON.parse(text);
  } catch {
    // Its message would quote the text.
  }
  if (!isPlainObject(settings))
    return yield `${DOCKER_CONFIG} is not a JSON object, and Docker would not start. Remove comments and trailing commas`;
  const hasOwnCommand = textsOfUnit(config, "docker.service").some((unit) => /ExecStart=|DOCKER_SELINUX=/.test(unit));
  for (const [key, harm] of Object.entries(DOCKER_KEYS)) {
    if (key in settings && (key === "userns-remap" || !hasOwnCommand)) yield `${DOCKER_CONFIG} sets ${key}, so ${harm}`;
  }
}

function* otherContainerdConfig(config: IgnitionConfig, { hasContainerdConfig }: Needs): Generator<string> {
  const chosen = textsOfUnit(config, "containerd.service")
    .flatMap(directivesIn)
    .filter(
      ({ name, value }) =>
        (name === "ExecStart" && value !== "") || (name === "Environment" && value.includes("CONTAINERD_CONFIG=")),
    );
  const fix = "Move its settings to containerd.config, which is merged with the cluster's";
  if (hasContainerdConfig && chosen.length > 0) {
    yield `gives containerd another command or config file, which would drop the mirrors, the sandbox image and containerd.config. ${fix}`;
  }
}

export function* unmetNeeds(config: IgnitionConfig, needs: Needs): Generator<string> {
  const rules = [
    missingRuntimes,
    missingUnits,
    missingModules,
    contradictedSysctls,
    badBoot,
    badDockerConfig,
    otherContainerdConfig,
  ];
  for (const rule of rules) yield* rule(config, needs);
}

/** What the node boots with, but not as its author means. */
export function* settingsWithoutEffect(config: IgnitionConfig): Generator<string> {
  const file = "/etc/containerd/config.toml";
  if (
    textsOf(config).has(file) &&
    !textsOfUnit(config, "containerd.service").some(
      (text) => text.includes("/etc/containerd") || text.includes("ExecStart="),
    )
  ) {
    yield `${file} is not read by Flatcar's containerd. Move its settings to containerd.config`;
  }
  const ours = ourSysctls();
  for (const [path, name, value] of usersSysctls(config)) {
    if (!ours.has(name) || ours.get(name) === value) continue;
    if (/^(vm|kernel)\./.test(name))
      yield `${path} sets ${name}, which the kubelet sets back to ${ours.get(name)}. Remove that line`;
    else if (path < FILES.sysctl)
      yield `${path} sets ${name}, but ${FILES.sysctl} is read after it and wins. Begin the file's name with 90-`;
  }
}
