import type * as pulumi from "@pulumi/pulumi";
import type { TaintEffect } from "../../input/taints";
import type { Architecture } from "../../versions";
import type { EtcdMembersArgs } from "./etcd";

/** A Flatcar release channel. */
export const FlatcarChannel = { Stable: "stable", Beta: "beta", Alpha: "alpha", Lts: "lts" } as const;
export type FlatcarChannel = (typeof FlatcarChannel)[keyof typeof FlatcarChannel];

/** A taint on a pool's Nodes. */
export interface TaintArgs {
  /** Its key. Required. */
  key: string;
  /** Its value. Default: none. */
  value?: string;
  /** `NoSchedule`, `PreferNoSchedule` or `NoExecute`. Required. */
  effect: TaintEffect;
}

/** Settings of the kubelet. A pool's are merged over the cluster's, map by map. */
export interface KubeletArgs {
  /** KubeletConfiguration fields as plain values, such as `{ maxPods: 200 }`. Each is checked in preview. Default: none. */
  config?: pulumi.Inputs;
  /** Flags that have no such field, by name, such as `{ v: "2" }`. Default: none. */
  extraArgs?: Record<string, string>;
  /**
   * More host folders for the kubelet to see, for local volumes. They are created, and a pool's add to the cluster's.
   * A change restarts the kubelet. Default: none, beyond `/data`, `/mnt`, `/opt`, `/var` and the host's other top folders.
   */
  hostPaths?: string[];
}

/** Settings of containerd. A change restarts it, and with it Docker, etcd and the kubelet, but no pod. */
export interface ContainerdArgs {
  /** TOML in version 2 of containerd's format, merged over the package's own; a pool's over the cluster's. Default: none. */
  config?: string;
}

/** The Flatcar release. A change replaces machines on AWS; elsewhere a new `version` updates and reboots each in turn. */
export interface OsArgs {
  /** The release channel. Default: `stable`. */
  channel?: FlatcarChannel;
  /**
   * A release, such as `4757.2.4`. Default: the channel's newest that this package was checked against, when the machine
   * was installed or, on AWS, the pool made or its `revision` raised; with a `mirrorUrl`, the mirror's `current`.
   */
  version?: string;
  /** `amd64` or `arm64`. Default: that of the instance types on AWS, and `amd64` elsewhere. */
  architecture?: Architecture;
  /** AWS: your own Flatcar AMI, in place of `channel` and `version`. Default: Flatcar's public one. */
  imageId?: pulumi.Input<string>;
  /** AWS: boots from a copy of the image in your account, which outlives Flatcar's withdrawal of it. Default: false. */
  copyImage?: boolean;
}

/** What a cluster sets for all its nodes, and a pool adds to. */
export interface NodeDefaults {
  /** Public keys for the user `core`. A change replaces machines on AWS, and is made in place elsewhere. Default: none; nothing needs them on AWS. */
  sshKeys?: pulumi.Input<pulumi.Input<string>[]>;
  /** Butane (variant flatcar) or Ignition 3 texts, merged in order, the cluster's first. Default: none. */
  snippets?: pulumi.Input<pulumi.Input<string>[]>;
  /** Settings of the kubelet. Default: none. */
  kubelet?: KubeletArgs;
  /** Settings of containerd. Default: none. */
  containerd?: ContainerdArgs;
  /** The Flatcar release. Default: the newest stable release that this package was checked against, at creation. */
  os?: OsArgs;
  /** Tags on cloud resources. A change replaces nothing. Default: none. */
  tags?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** What controllers and worker pools have on every platform. */
export interface CommonPoolArgs extends NodeDefaults {
  /** Labels on the Nodes, roles such as `node-role.kubernetes.io/worker` too. Default: none. */
  labels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** Taints on the Nodes. Default: none. */
  taints?: TaintArgs[];
}

/** What the controllers have on every platform. */
export interface CommonControllersArgs extends EtcdMembersArgs {
  /** 1, 3 or 5. A change adds or removes members one at a time, and then restarts those that stay. Default: 1. */
  count?: number;
  /** Omits the taint `node-role.kubernetes.io/control-plane`, so that any pod may run here. Default: false. */
  schedulable?: boolean;
}

/** What a pool of workers has on every platform. */
export interface CommonWorkersArgs {
  /** A fixed number of workers. Not with `minSize` and `maxSize`. Default: 1. */
  count?: number;
  /** How long a worker may drain, such as `90s`. Then one that is going away is removed despite any PodDisruptionBudget; for one that changes in place, the update stops. Default: `5m`. */
  drainTimeout?: string;
  /**
   * How many workers change at once. On AWS as many new ones start first, and it is rounded to a whole percentage of the
   * pool's largest size. A change disturbs nothing. Default: a tenth of the pool on AWS, and 1 elsewhere.
   */
  maxUnavailable?: number;
}

/** What a machine has wherever machines are listed by name. */
export interface CommonMachineArgs {
  /** Its SSH host key, as in a `.pub` file. Default: the one that each installation shows at first contact. */
  hostKey?: pulumi.Input<string>;
  /** Labels in addition to its pool's. Default: none. */
  labels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** Snippets after its pool's. Default: none. */
  snippets?: pulumi.Input<pulumi.Input<string>[]>;
}
