// The files that take a machine from power-on to an installed disk. None holds a secret.
import { ignitionFile } from "../node/config";
import { plainFile, readAsset, script } from "../node/files";
import { IGNITION_VERSION, type IgnitionConfig, mergeIgnition } from "../node/ignition";
import type { ScriptLocator } from "../node/plan";
import { usersConfig } from "../node/snippet-parts";
import type { MachineSpec } from "../ssh/schema";
import { envFile, stableJson } from "../text";
import { FLATCAR_PXE, flatcarReleases } from "../versions";
import { networkFiles } from "./networkd";

export interface Installation {
  name: string;
  machine: MachineSpec;
  os: { channel: string; version: string; architecture: string };
  mirrorUrl?: string;
  kernelArgs: string[];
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
      ...installation.kernelArgs,
    ],
  };
}

export function ipxeScript(installation: Installation, bootUrl: string): string {
  const { kernel, initrd, args } = networkBoot(installation, `${bootUrl}/${installerPath(installation.name)}`);
  return ["#!ipxe", `kernel ${kernel} ${args.join(" ")}`, `initrd ${initrd}`, "boot", ""].join("\n");
}

/** It carries the node's config, so that nothing need be served once the disk is written. */
export function installerConfig(
  installation: Installation,
  nodeConfig: string,
  sshKeys: string[],
  locate?: ScriptLocator,
): string {
  const { machine, os } = installation;
  const environment = envFile({
    INSTALL_DISK: machine.installDisk,
    REINSTALL: machine.reinstall ?? 0,
    FLATCAR_CHANNEL: os.channel,
    FLATCAR_VERSION: os.version,
    FLATCAR_BOARD: `${os.architecture}-usr`,
    FLATCAR_MIRROR: mirrorOf(installation),
  });
  const files = [
    script("install-flatcar"),
    plainFile("/etc/lokomotive/installer.env", environment),
    plainFile("/etc/lokomotive/node.ign", nodeConfig),
    ...networkFiles(machine),
  ];
  const units = [
    { name: "installer.service", enabled: true, contents: readAsset("units/installer.service") },
    {
      name: "sshd.socket",
      dropins: [{ name: "10-installer.conf", contents: readAsset("config/installer-sshd.conf") }],
    },
  ];
  const config: IgnitionConfig = {
    ignition: { version: IGNITION_VERSION },
    storage: { files: files.map((file) => ignitionFile(file, locate)) },
    systemd: { units },
  };
  return stableJson(mergeIgnition(config, usersConfig(sshKeys, [])));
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
