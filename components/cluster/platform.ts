import type * as pulumi from "@pulumi/pulumi";
import type { AwsOutputs } from "../aws/outputs";
import type { BareMetalOutputs } from "../bare-metal/args";
import type { EquinixMetalOutputs } from "../equinix-metal/args";
import type { ControlPlane } from "./control-plane";
import type { ClusterJoin } from "./join";
import type { ClusterSpec } from "./schema";

/** What the cluster gives a platform to build on. */
export interface Foundation {
  name: string;
  /** How errors call the cluster. */
  subject: string;
  spec: ClusterSpec;
  clusterId: pulumi.Output<string>;
  /** The values that were recorded at creation. */
  recorded: pulumi.Output<Record<string, string>>;
  /** For a child: it, and all below it, waits until the arguments are known to be safe. */
  childOptions: pulumi.ComponentResourceOptions;
}

/** What a platform has built. */
export interface Built {
  /** Its own resources and components, for the deletion guard. */
  children: pulumi.Resource[];
  controlPlane: ControlPlane;
  join: ClusterJoin;
  /** Resolves when every node is ready. */
  ready: pulumi.Output<unknown>;
  aws?: AwsOutputs;
  bareMetal?: BareMetalOutputs;
  equinixMetal?: EquinixMetalOutputs;
}

export interface Platform {
  /** The platform's own arguments that cannot change, by path. */
  fixed: Record<string, pulumi.Input<string>>;
  /** For those of them that an older record lacks: what every cluster had then. */
  fixedDefaults?: Record<string, string>;
  /** What it chose at creation and keeps, whatever it would choose now. */
  chosen?: Record<string, pulumi.Input<string>>;
  /** How many zones the controllers can take, where the platform has zones. */
  zoneCount?: pulumi.Input<number>;
  /** Its checks against the world and the record. Nothing is made before they pass. */
  check?(recorded: pulumi.Output<Record<string, string>>): pulumi.Output<unknown>;
  build(foundation: Foundation): Built;
}
