// The files that take a machine from power-on to an installed disk. None holds a secret.
import { IGNITION_VERSION, type IgnitionConfig, mergeIgnition } from "../../ignition";
import { ignitionFile, type ScriptLocator } from "../../node/config";
import { plainFile, readAsset, script, scriptPath } from "../../node/files";
import { timeFiles } from "../../node/host";
import type { Snippet } from "../../node/settings";
import { usersConfig } from "../../node/snippet-parts";
import { certificatesIn, eachCertificate, ignitionTrust, trustPart } from "../../node/trust";
import { envFile, stableJson } from "../../text";
import { FLATCAR_PXE, flatcarReleases } from "../../versions";
import { networkFiles } from "./networkd";
import type { MetalMachineSpec } from "./schema";

export interface Installation {
  name: string;
  machine: MetalMachineSpec;
  os: { channel: string; version: string; architecture: string };
  mirrorUrl?: string;
  kernelArgs: string[];
  bootScriptUrl?: string;
}

/** What an installer's config holds that may come from an Output. */
export interface InstallerContents {
  nodeConfig: string;
  sshKeys: string[];
  timeServers?: string[];
  snippets: Snippet[];
  /** The private CAs that the node will trust. */
  trustedCertificates: string[];
  /** For the installer's downloads. */
  proxyEnvironment: Record<string, string>;
  locate?: ScriptLocator;
  /** The second, since 1970, at which the machine's `reinstall` lapses. */
  reinstallUntil?: string;
}

const INSTALLER_ENV = "/etc/lokomotive/installer.env";
const NODE_CONFIG = "/etc/lokomotive/node.ign";

/** What an installer's snippet may not replace. */
export const INSTALLER_OWN = {
  paths: [INSTALLER_ENV, NODE_CONFIG, scriptPath("install-flatcar"), scriptPath("trust-certificates")],
  units: ["installer.service", "trust-certificates.service"],
};

const SERIAL_PORTS: Record<string, string> = { amd64: "ttyS0", arm64: "ttyAMA0" };

/** An installed Flatcar has both without being told; the network boot has only what it is given. */
function defaultConsoles({ os, kernelArgs }: Installation): string[] {
  if (kernelArgs.some((arg) => arg.startsWith("console="))) return [];
  return ["console=tty0", `console=${SERIAL_PORTS[os.architecture]},115200n8`];
}

export const ipxePath = ({ machine }: Installation): string => `ipxe/${machine.mac?.replaceAll(":", "-")}.ipxe`;
export const installerPath = (name: string): string => `ignition/${name}.install.ign`;
export const nodeConfigPath = (name: string): string => `ignition/${name}.ign`;

const mirrorOf = ({ os, mirrorUrl }: Installation): string => mirrorUrl ?? flatcarReleases(os.channel, os.architecture);

/** What DHCP names for every machine. */
export const chainScript = (bootUrl: string): string => `#!ipxe\nchain ${bootUrl}/ipxe/\${mac:hexhyp}.ipxe\n`;

function networkBoot(
  installation: Installation,
  ignitionUrl: string,
): { kernel: string; initrd: string; args: string[] } {
  const release = `${mirrorOf(installation)}/${installation.os.version}`;
  return {
    kernel: `${release}/${FLATCAR_PXE.kernel}`,
    initrd: `${release}/${FLATCAR_PXE.initrd}`,
    args: [
      `initrd=${FLATCAR_PXE.initrd}`,
      "flatcar.first_boot=1",
      `ignition.config.url=${ignitionUrl}`,
      ...defaultConsoles(installation),
      ...installation.kernelArgs,
    ],
  };
}

export function ipxeScript(installation: Installation, bootUrl: string): string {
  const { kernel, initrd, args } = networkBoot(installation, `${bootUrl}/${installerPath(installation.name)}`);
  const { bootScriptUrl } = installation;
  const lines = bootScriptUrl
    ? [
        `set kernel-url ${kernel}`,
        `set initrd-url ${initrd}`,
        `set kernel-args ${args.join(" ")}`,
        `chain ${bootScriptUrl}`,
      ]
    : [`kernel ${kernel} ${args.join(" ")}`, `initrd ${initrd}`, "boot"];
  return ["#!ipxe", ...lines, ""].join("\n");
}

/** It carries the node's config, so that nothing need be served once the disk is written. */
export function installerConfig(installation: Installation, contents: InstallerContents): string {
  const { nodeConfig, sshKeys, snippets, proxyEnvironment, locate } = contents;
  const { machine, os } = installation;
  const environment = envFile({
    INSTALL_DISK: machine.installDisk,
    REINSTALL: machine.reinstall ?? 0,
    REINSTALL_UNTIL: contents.reinstallUntil ?? 0,
    FLATCAR_CHANNEL: os.channel,
    FLATCAR_VERSION: os.version,
    FLATCAR_BOARD: `${os.architecture}-usr`,
    FLATCAR_MIRROR: mirrorOf(installation),
    WIPE_OTHER_DISKS: machine.wipeOtherDisks ?? false,
    ...proxyEnvironment,
  });
  const users = usersConfig(sshKeys, snippets);
  const certificates = eachCertificate([...contents.trustedCertificates, ...certificatesIn(users)]);
  const trust = trustPart(certificates);
  const files = [
    ...trust.files,
    script("install-flatcar"),
    plainFile(INSTALLER_ENV, environment),
    plainFile(NODE_CONFIG, nodeConfig),
    ...networkFiles(machine),
    ...timeFiles(contents.timeServers ?? []),
  ];
  const units = [
    ...trust.units.map((unit) => ({ name: unit.name, enabled: true, contents: unit.contents })),
    { name: "installer.service", enabled: true, contents: readAsset("units/installer.service") },
    {
      name: "sshd.socket",
      dropins: [{ name: "10-installer.conf", contents: readAsset("config/installer-sshd.conf") }],
    },
  ];
  const config: IgnitionConfig = {
    ignition: { version: IGNITION_VERSION, ...ignitionTrust(certificates) },
    storage: { files: files.map((file) => ignitionFile(file, locate)) },
    systemd: { units },
  };
  return stableJson(mergeIgnition(config, users));
}

/** Matchbox writes its own iPXE script from the profile, and serves the installer's config by the group's MAC. */
export function matchboxFiles(
  installation: Installation,
  matchboxUrl: string,
  installer: string,
): Record<string, string> {
  const { name, machine } = installation;
  const { kernel, initrd, args } = networkBoot(installation, `${matchboxUrl}/ignition?mac=\${mac:hexhyp}`);
  const profile = { id: name, name, ignition_id: `${name}.install.ign`, boot: { kernel, initrd: [initrd], args } };
  return {
    [`groups/${name}.json`]: stableJson({ id: name, name, profile: name, selector: { mac: machine.mac } }),
    [`profiles/${name}.json`]: stableJson(profile),
    [installerPath(name)]: installer,
  };
}
