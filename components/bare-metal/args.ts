import type * as pulumi from "@pulumi/pulumi";
import type { AssetStoreArgs } from "../ssh/args";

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
}
