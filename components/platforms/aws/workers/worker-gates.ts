// Ties a pool's gate to Pulumi.
import type * as sdk from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { BucketReader } from "../../../delivery/bucket/reader";
import { clockOf, persistently } from "../../../delivery/clock";
import { checked, failure } from "../../../engine/failure";
import { UpdateScope } from "../../../engine/update-scope";
import { seconds } from "../../../input/fields";
import type { SettingsSpec } from "../../../spec/schema/cluster";
import { poolSize } from "../spec/pool-shape";
import type { AwsWorkers } from "../spec/schema";
import { isPoolDone, poolViewer, waitForPool } from "./pool-gate";
import type { PoolUpdates } from "./pool-updates";

export interface WorkerGateArgs {
  spec: SettingsSpec;
  pool: AwsWorkers;
  bucket: pulumi.Input<string>;
  group: sdk.autoscaling.Group;
  version: pulumi.Output<number>;
  updates: PoolUpdates;
  controllersReady: pulumi.Input<boolean>;
}

/** Resolves when the pool is as the program has it, or at once in an operation that leaves it out. */
export function gateWorkers(name: string, args: WorkerGateArgs, parent: pulumi.Resource): pulumi.Output<boolean> {
  const { spec, pool, group, bucket, version, controllersReady } = args;
  const size = poolSize(pool);
  const scope = new UpdateScope(name, parent);
  const actual = { name: group.name, minSize: group.minSize, maxSize: group.maxSize };

  return checked({ bucket, actual, version, controllersReady, hasBegun: args.updates.hasBegun() }, async (known) => {
    if (pulumi.runtime.isDryRun()) return true;
    // The provider sends a size only if it differs from its state, and has just corrected that state.
    const wrong = (["minSize", "maxSize"] as const).find((limit) => known.actual[limit] !== size[limit]);
    if (wrong) {
      if (await scope.isPartial()) return true;
      throw failure(
        `The worker pool "${pool.name}": ${wrong} is ${known.actual[wrong]} in AWS, and not ${size[wrong]}. ` +
          "An earlier update failed, or it was changed by hand. Run `pulumi up` again, which sets it.",
      );
    }

    if (spec.waitForReady && known.controllersReady) {
      const wanted = {
        name: pool.name,
        group: known.actual.name,
        ...size,
        timeoutMs: seconds(spec.readyTimeout) * 1000,
        drainMs: pool.drainSeconds * 1000,
      };
      const clock = clockOf(parent);
      const look = poolViewer(wanted, known.version, new BucketReader(known.bucket, parent), parent);
      const mustWait =
        known.hasBegun || !(isPoolDone(wanted, await persistently(look, clock)) || (await scope.isPartial()));
      if (mustWait) await waitForPool(wanted, look, clock);
    }
    scope.close();
    return true;
  });
}
