import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import type { Problem } from "../problems";

export interface Recorded {
  /** The values as they were when the record was made. */
  values: pulumi.Output<Record<string, string>>;
  /** Eight hex digits, drawn once. */
  randomHex: pulumi.Output<string>;
}

/** Keeps the first values that it is given, in Pulumi's state, whatever later updates pass. */
export function recordAtCreation(
  name: string,
  values: pulumi.Input<Record<string, pulumi.Input<string>>>,
  opts: pulumi.CustomResourceOptions,
): Recorded {
  const record = new random.RandomId(name, { byteLength: 4, keepers: values }, { ...opts, ignoreChanges: ["keepers"] });
  return { values: record.keepers.apply((keepers) => keepers ?? {}), randomHex: record.hex };
}

/** The keys of both are argument paths. One that the record lacks came with a later release, and is let be. */
export function changedSinceCreation(recorded: Record<string, string>, wanted: Record<string, string>): Problem[] {
  return Object.entries(wanted)
    .filter(([path, value]) => path in recorded && recorded[path] !== value)
    .map(([path, value]) => ({
      path,
      message: `is now ${value}, but was ${recorded[path]} when the cluster was created, and cannot change. Set it back, or create a new cluster beside this one`,
    }));
}
