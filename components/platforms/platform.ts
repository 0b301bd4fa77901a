import type * as pulumi from "@pulumi/pulumi";
import type { PlatformFacts } from "../audit/platform-facts";
import type { PlatformManifests } from "../bootkube/manifests";
import type { ClusterContext } from "../control-plane/context";
import type { ClusterResources } from "../control-plane/control-plane";
import type { Findings } from "../input/problems";
import type { Roster } from "../spec/roster";
import type { PlatformSchema } from "../spec/schema/cluster";

/** What a platform can say before anything is made. */
export interface Preflight<OfPlatform, Outputs> {
  /** Its arguments that cannot change, by path. */
  fixed: Record<string, pulumi.Input<string>>;
  /** What it chose at creation and keeps, whatever it would choose now. */
  chosen?: Record<string, pulumi.Input<string>>;
  /** The ranges of its nodes, and the API's name. Traffic to them never goes to a proxy. */
  directHosts?: pulumi.Input<string[]>;
  /** What policies are shown of it: its open ports, its add-ons and what it serves to anyone. */
  facts: PlatformFacts;
  /** Its checks against the world and the record. Nothing is made before they pass. */
  check?(recorded: pulumi.Output<Record<string, string>>): pulumi.Output<unknown>;
  build(context: ClusterContext<OfPlatform>): ClusterResources<Outputs>;
}

/** All that the rest of the package knows of a platform. */
export interface Platform<OfPlatform = Roster, Settings = unknown, Outputs = unknown> extends PlatformSchema {
  /** What is wrong only in combination. It runs on the plain arguments, and again once every Output has resolved. */
  check(roster: OfPlatform, settings: Settings): Findings;
  /** Its add-ons, with made-up values for all that a resource may produce. */
  addOns?(roster: OfPlatform, settings: Settings): PlatformManifests | undefined;
  preflight(
    roster: OfPlatform,
    settings: Settings,
    cluster: { subject: string; parent: pulumi.Resource },
  ): Preflight<OfPlatform, Outputs>;
}
