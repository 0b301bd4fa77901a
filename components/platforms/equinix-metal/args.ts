import type * as pulumi from "@pulumi/pulumi";
import type { AssetStoreArgs, DnsRecord } from "../../delivery/ssh/args";

/** Equinix Metal's cloud controller manager. */
export interface EquinixCloudControllerArgs {
  /** An API key of the project. It is kept in a Secret. Required. */
  apiKey: pulumi.Input<string>;
}

/** What a machine has on Equinix Metal alone. */
export interface EquinixMachineArgs {
  /** Equinix Metal: a hardware reservation, or `next-available`. Fixed at creation. Default: on demand. */
  reservationId?: pulumi.Input<string>;
}

/** What a pool has on Equinix Metal alone. */
export interface EquinixPoolArgs {
  /** Equinix Metal: the devices' plan. Fixed when a device is created. Default: `c3.small.x86`. */
  plan?: string;
  /** Equinix Metal: a worker pool's metro. The project needs backend transfer. Fixed when a device is created. Default: the cluster's. */
  metro?: string;
}

/** A cluster on Equinix Metal. Equinix closed the service on 30 June 2026, so this has run under mocks only. */
export interface EquinixMetalArgs {
  /** The project. Fixed at creation. Required. */
  projectId: pulumi.Input<string>;
  /** The metro, such as `da`. Fixed at creation. Required. */
  metro: string;
  /** A name or address of yours that leads to the controllers. Fixed at creation. Default: a reserved address. */
  apiEndpoint?: string;
  /** The controller to which the reserved address is routed. Change it if that one fails. Default: the first by name. */
  apiController?: string;
  /** Who may reach SSH from outside the private network. It must include Pulumi's machine. Default: anyone. */
  sshAllowedCidrs?: string[];
  /** Who may reach the API beside the private network and the cluster's own devices. A change is made in place. Default: anyone. */
  apiAllowedCidrs?: string[];
  /** The private networks that may reach every port. They must hold every device's private address. Default: 10.0.0.0/8. */
  privateCidrs?: string[];
  /** Runs the cloud controller manager, which turns on local BGP for the project. Whether it runs is fixed at creation. Default: it does not. */
  cloudControllerManager?: EquinixCloudControllerArgs;
  /** Uploads our scripts, to keep user data small. Default: none, and the scripts are inline. */
  assetStore?: AssetStoreArgs;
  /** The key with which Pulumi logs in as `core`; its public half must be in `sshKeys`. Default: a key made for the cluster. */
  sshPrivateKey?: pulumi.Input<string>;
  /** The port on which the machines' sshd listens. Fixed at creation. Default: 22. */
  sshPort?: number;
}

/** The Equinix Metal resources to which you may attach your own. */
export interface EquinixMetalOutputs {
  /** Each machine's device, by name. */
  deviceIds: Record<string, pulumi.Output<string>>;
  /** Each machine's public IPv4 address, by name. */
  publicAddresses: Record<string, pulumi.Output<string>>;
  /** What `apiEndpoint` must resolve to, unless it leads to a balancer of yours. Empty if it is unset or an address. */
  dnsRecords: pulumi.Output<DnsRecord[]>;
}
