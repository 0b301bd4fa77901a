import type * as pulumi from "@pulumi/pulumi";
import type { AssetStoreArgs, DnsRecord } from "../ssh/args";

/** A cluster on machines of your own, which `controllers.machines` and each pool's `machines` list. */
export interface BareMetalArgs {
  /** The name or address that leads to port 6443 of the controllers. Fixed at creation. Required. */
  apiEndpoint: string;
  /** A free address in the controllers' network, which one of them holds at a time. Fixed at creation. Default: none. */
  virtualIp?: string;
  /** Where machines fetch the boot files: your web server, Matchbox, or the folder in `assetStore`. Required. */
  bootUrl: pulumi.Input<string>;
  /** Uploads the boot files and our scripts. Default: none, and the scripts are inline. */
  assetStore?: AssetStoreArgs;
  /** A mirror that holds a folder for each Flatcar release, as `.../amd64-usr` does. Default: Flatcar's own server. */
  mirrorUrl?: string;
  /** Kernel arguments, for the installer and the installed system. A change needs a reinstall. Default: none. */
  kernelArgs?: string[];
  /** Kernel consoles, such as `ttyS1,115200n8`; the last gets the installer's messages. A change needs a reinstall. Default: the screen and the first serial port. */
  consoles?: string[];
  /** Butane or Ignition texts for every installer, and not for the installed system. They are served to anyone. Default: none. */
  installerSnippets?: pulumi.Input<pulumi.Input<string>[]>;
  /** An iPXE script of yours to run in place of ours, with `kernel-url`, `initrd-url` and `kernel-args` set. Default: none. */
  bootScriptUrl?: string;
  /** The machines' own networks, which may reach every port. Setting it turns a host firewall on, in place. Default: no firewall. */
  privateCidrs?: string[];
  /** With `privateCidrs`: who else may reach SSH. Pulumi's machine must be in one of the two. Default: nobody. */
  sshAllowedCidrs?: string[];
  /** With `privateCidrs`: who else may reach the API. Default: anyone. */
  apiAllowedCidrs?: string[];
  /** The key with which Pulumi logs in as `core`; its public half must be in `sshKeys`. Default: a key made for the cluster. */
  sshPrivateKey?: pulumi.Input<string>;
}

/** What machines boot from. None of it is secret, and all is known before any machine is up. */
export interface BareMetalOutputs {
  /** By path under `bootUrl`: `boot.ipxe`, `ipxe/<mac>.ipxe`, `ignition/<name>.install.ign` and `ignition/<name>.ign`. */
  bootFiles: pulumi.Output<Record<string, string>>;
  /** The same as a Matchbox data folder: `groups/`, `profiles/` and `ignition/`. */
  matchboxFiles: pulumi.Output<Record<string, string>>;
  /** Each machine's own Ignition config, by name, for whatever else installs Flatcar. */
  ignition: Record<string, pulumi.Output<string>>;
  /** What `apiEndpoint` must resolve to, unless it leads to a balancer of yours. Empty if it is an address. */
  dnsRecords: pulumi.Output<DnsRecord[]>;
}
