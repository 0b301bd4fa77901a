// The settings of the operating system that every node has.
import type { IgnitionConfig } from "../ignition";
import { DOCKER_BRIDGE, FILES } from "../versions";
import { type NodeFile, plainFile, readAsset } from "./files";
import { textsOf, textsOfUnit } from "./users-files";

export const DOCKER_CONFIG = "/etc/docker/daemon.json";
const UPDATE_CONFIG = "/etc/flatcar/update.conf";
const NTPD_CONFIG = "/etc/ntp.conf";

export function timeFiles(servers: string[]): NodeFile[] {
  if (servers.length === 0) return [];
  return [plainFile(FILES.timeServers, `[Time]\nNTP=\nNTP=${servers.join(" ")}\n`, "systemd-timesyncd.service")];
}

/** Flatcar's AMIs run ntpd in timesyncd's place. It gives others the time, at a limited rate, and takes no orders. */
function ntpdFiles(servers: string[], users: IgnitionConfig): NodeFile[] {
  if (servers.length === 0 || textsOf(users).has(NTPD_CONFIG)) return [];
  const lines = [
    ...servers.map((server) => `server ${server} iburst`),
    "driftfile /var/lib/ntp/ntp.drift",
    "restrict default limited kod nomodify nopeer noquery notrap",
    ...["127.0.0.1", "[::1]"].map((loopback) => `restrict ${loopback}`),
  ];
  return [plainFile(NTPD_CONFIG, `${lines.join("\n")}\n`, "ntpd.service")];
}

/** dockerd refuses a setting that it is given twice, so a snippet's own choice stands alone. */
function bridgeFiles(users: IgnitionConfig): NodeFile[] {
  const texts = [textsOf(users).get(DOCKER_CONFIG) ?? "", ...textsOfUnit(users, "docker.service")];
  if (texts.some((text) => /(--|")(bip|bridge|fixed-cidr|default-gateway)\b|\s-b[ =]/.test(text))) return [];
  return [
    plainFile(
      FILES.dockerBridgeDropIn,
      `[Service]\nEnvironment=DOCKER_OPT_BIP=--bip=${DOCKER_BRIDGE}\n`,
      "docker.service",
    ),
  ];
}

export function hostFiles(timeServers: string[], users: IgnitionConfig): NodeFile[] {
  return [
    plainFile(FILES.modules, readAsset("config/modules.conf"), "systemd-modules-load.service"),
    plainFile(FILES.sysctl, readAsset("config/sysctl.conf"), "systemd-sysctl.service"),
    // Otherwise any reboot would start a release that nobody chose. A snippet may decide for itself.
    ...(textsOf(users).has(UPDATE_CONFIG) ? [] : [plainFile(UPDATE_CONFIG, "SERVER=disabled\n")]),
    ...timeFiles(timeServers),
    ...ntpdFiles(timeServers, users),
    ...bridgeFiles(users),
  ];
}
