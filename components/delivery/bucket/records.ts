// Keeps in the bucket what each update left, and reads it back for the next preview's summary.
import * as pulumi from "@pulumi/pulumi";
import { lookedUp } from "../../engine/look-up";
import { childName } from "../../engine/naming";
import type { Removal } from "../../summary/changes";
import { type UpdateRecord, updateRecord } from "../../summary/record";
import { PREFIXES } from "./layout";
import { BucketReader } from "./reader";
import { objectAt } from "./store";
import { upload } from "./upload";

/** Gives the one that is there now, in a preview. */
export function keepRecord(
  name: string,
  { bucket, key, record }: { bucket: pulumi.Input<string>; key: string; record: pulumi.Output<string> },
  opts: { parent: pulumi.Resource; dependsOn: pulumi.Resource },
): pulumi.Output<UpdateRecord | undefined> | undefined {
  // Secret, so that a diff does not print it.
  const object = { ...objectAt(bucket, key), content: pulumi.secret(record), contentType: "application/json" };
  upload(childName(name, "summary"), object, opts);
  if (!pulumi.runtime.isDryRun()) return undefined;
  return lookedUp(
    bucket,
    async (store) => Object.values(await new BucketReader(store, opts.parent).documents(key, updateRecord))[0],
  );
}

/** The cluster's own pools that the program no longer has. */
export function removedPools(
  bucket: pulumi.Input<string>,
  wanted: string[],
  parent: pulumi.Resource,
): pulumi.Input<Removal[]> {
  if (!pulumi.runtime.isDryRun()) return [];
  return lookedUp(bucket, async (store) => {
    const records = await new BucketReader(store, parent).documents(
      PREFIXES.poolRecords,
      updateRecord,
      (name) => !wanted.includes(name),
    );
    return Object.entries(records)
      .filter(([, { isStandalone }]) => !isStandalone)
      .map(([name, { minSize = 0, maxSize = 0 }]) => ({ path: `workerPools.${name}`, size: { minSize, maxSize } }));
  });
}
