// What must be restarted for a change of a user's file to take effect.
import { posix } from "node:path";
import type { IgnitionConfig } from "../ignition";
import { isWithin } from "../ignition/snippets/paths";
import { FOLDERS } from "../versions";
import { isTrustedCertificate, READERS_OF_CERTIFICATES } from "./trust";
import { textsOf, unitOf } from "./users-files";

/** Among a file's restarts, it has the applier reboot. The applier of 0.2.0 does nothing with it. */
export const REBOOT = "reboot.target";

/** Flatcar's own readers, by the start of a path under /etc. The first match counts. Those with none are read at each use. */
const SYSTEM_READERS: [RegExp, ...string[]][] = [
  [/^sysctl\.(conf$|d\/)/, "systemd-sysctl.service"],
  [/^modules-load\.d\//, "systemd-modules-load.service"],
  ...["journald", "logind", "resolved", "timesyncd"].map((name): [RegExp, string] => [
    new RegExp(`^systemd/${name}\\.conf`),
    `systemd-${name}.service`,
  ]),
  [/^(systemd\/(coredump|sleep)\.conf|(docker|containerd)\/certs\.d\/|cni\/|ssh\/(?!sshd_config))/],
  [/^ssh\//, "sshd.service"],
  [/^docker\//, "docker.service"],
  [/^containerd\//, "containerd.service"],
  [/^default\/kubelet$/, "kubelet.service"],
  [/^flatcar\/update\.conf$/, "update-engine.service"],
  [/^ntp\.conf$/, "ntpd.service"],
  [/^audit\//, "audit-rules.service"],
  [/^iscsi\//, "iscsid.service"],
  [/^multipath(\.conf$|\/)/, "multipathd.service"],
  [/^sssd\//, "sssd.service"],
  [/^exports(\.d\/|$)/, "nfs-server.service"],
  [
    /^(systemd|udev|modprobe\.d|tmpfiles\.d|sysusers\.d|binfmt\.d|selinux|flatcar|extensions|lvm|mdadm|dbus-1|polkit-1)\//,
    REBOOT,
  ],
  [
    /^(fstab|crypttab|hostname|mdadm\.conf|locale\.conf|vconsole\.conf|nfs\.conf|idmapd\.conf|resolv\.conf|flatcar-cgroupv1)$/,
    REBOOT,
  ],
];

/** A text that names one of these does not mean every file in it. */
const COMMON_FOLDER = /^(\/[^/]*|\/opt\/bin|\/var\/(lib|log)|\/etc\/kubernetes)$/;

/** The user's files that these texts name, by path or by folder, and those that they name in turn. */
export function filesNamedBy(texts: string[], files: Map<string, string>): Set<string> {
  const found = new Set<string>();
  const follow = (text: string, folder?: string): void => {
    for (const word of new Set(text.match(/[\w./@+-]+/g))) {
      // systemd's prefixes, as in EnvironmentFile=-/etc/app.env.
      const name = word.replace(/^[-@+]+(?=\/)/, "");
      const path =
        name.startsWith("/") || (folder && name.includes(".")) ? posix.resolve(folder ?? "/", name) : undefined;
      if (path === undefined) continue;
      const isFolder = name.startsWith("/") && !files.has(path) && !COMMON_FOLDER.test(path);
      for (const file of isFolder ? [...files.keys()].filter((each) => isWithin(each, path)) : [path]) {
        if (!files.has(file) || found.has(file) || unitOf(file)) continue;
        found.add(file);
        follow(files.get(file)!, posix.dirname(file));
      }
    }
  };
  texts.forEach((text) => follow(text));
  return found;
}

function systemReaders(path: string): string[] | undefined {
  if (isTrustedCertificate(path)) return READERS_OF_CERTIFICATES;
  const unit = unitOf(path);
  if (unit) return [unit];
  // The kubelet watches its static pods, and theirs carry a hash of the files that they read.
  if (isWithin(path, FOLDERS.staticPods)) return [];
  const match = path.startsWith("/etc/") ? SYSTEM_READERS.find(([start]) => start.test(path.slice(5))) : undefined;
  return match?.slice(1) as string[] | undefined;
}

/**
 * The units that read each of the user's files: the system's own, and those that name it. A file that nothing names is
 * taken to belong to the services of its snippet.
 * @param snippets Each alone, in the order in which they merge into `merged`.
 * @param named Paths that our own units are given.
 */
export function readersOfFiles(
  merged: IgnitionConfig,
  snippets: IgnitionConfig[],
  named: Record<string, string[]>,
): Record<string, string[]> {
  const files = textsOf(merged);
  const textsByUnit: Record<string, string[]> = { ...named };
  for (const [path, text] of files) {
    const unit = unitOf(path);
    if (unit) textsByUnit[unit] = [...(textsByUnit[unit] ?? []), text];
  }
  const readByUnit = Object.entries(textsByUnit).map(([unit, texts]) => [unit, filesNamedBy(texts, files)] as const);
  const servicesBeside = (path: string): string[] =>
    (snippets.findLast((snippet) => textsOf(snippet).has(path))?.systemd?.units ?? [])
      .filter(({ name, enabled }) => name.endsWith(".service") && enabled)
      .map(({ name }) => name);
  const readersOf = (path: string): string[] => {
    const naming = readByUnit.filter(([, paths]) => paths.has(path)).map(([unit]) => unit);
    const isExplained = naming.length > 0 || isWithin(path, FOLDERS.controlPlaneConfig);
    return [...new Set([...(systemReaders(path) ?? (isExplained ? [] : servicesBeside(path))), ...naming])];
  };
  return Object.fromEntries([...files.keys()].map((path) => [path, readersOf(path)]));
}
