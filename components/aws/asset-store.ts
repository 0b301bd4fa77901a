import * as pulumi from "@pulumi/pulumi";
import type { Tags } from "../cluster/resolve";
import { childName, typeToken } from "../engine/naming";
import { after } from "../engine/ordering";
import { listAssets, readAsset } from "../node/files";
import { PREFIXES, scriptKey } from "./bucket-layout";
import { cloudName } from "./context";
import { aws } from "./sdk";

export interface AssetStoreArgs {
  clusterId: pulumi.Output<string>;
  tags: Tags;
  deletionProtection: boolean;
}

const LIFECYCLE_RULES = [
  {
    id: "old-heartbeats",
    filter: { prefix: PREFIXES.status },
    noncurrentVersionExpiration: { noncurrentDays: 1 },
    expiration: { expiredObjectDeleteMarker: true },
  },
  { id: "reports-of-past-workers", filter: { prefix: PREFIXES.workerReports }, expiration: { days: 7 } },
  { id: "old-keys", filter: { prefix: PREFIXES.controllers }, noncurrentVersionExpiration: { noncurrentDays: 90 } },
].map((rule) => ({ ...rule, status: "Enabled" }));

function tlsOnlyPolicy(bucketArn: string): string {
  const statement = {
    Effect: "Deny",
    Principal: "*",
    Action: "s3:*",
    Resource: [bucketArn, `${bucketArn}/*`],
    Condition: { Bool: { "aws:SecureTransport": "false" } },
  };
  return JSON.stringify({ Version: "2012-10-17", Statement: [statement] });
}

/** The private, versioned bucket from which nodes boot, with our scripts in it, and the key for controllers' configs. */
export class AssetStore extends pulumi.ComponentResource {
  /** For whatever needs the bucket locked down and the scripts in it. */
  readonly bucket: pulumi.Output<string>;
  readonly kmsKeyArn: pulumi.Output<string>;

  constructor(
    name: string,
    { clusterId, tags, deletionProtection }: AssetStoreArgs,
    opts: pulumi.ComponentResourceOptions,
  ) {
    super(typeToken("AssetStore"), name, {}, opts);
    const child = { parent: this };
    const protectedChild = { parent: this, protect: deletionProtection };

    // The default key policy stays: naming principals would lock out colleagues and CI.
    this.kmsKeyArn = new aws.kms.Key(
      name,
      {
        description: pulumi.interpolate`Controller configs of ${clusterId}`,
        enableKeyRotation: true,
        deletionWindowInDays: 7,
        tags,
      },
      protectedChild,
    ).arn;

    const { id: bucket, arn } = new aws.s3.Bucket(
      name,
      { bucket: cloudName(clusterId, "assets"), forceDestroy: true, tags },
      protectedChild,
    );
    const blocked = new aws.s3.BucketPublicAccessBlock(
      name,
      { bucket, blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true },
      child,
    );
    const versioning = new aws.s3.BucketVersioning(
      name,
      { bucket, versioningConfiguration: { status: "Enabled" } },
      child,
    );
    const rules = [{ applyServerSideEncryptionByDefault: { sseAlgorithm: "AES256" } }];
    new aws.s3.BucketServerSideEncryptionConfiguration(name, { bucket, rules }, child);
    new aws.s3.BucketPolicy(name, { bucket, policy: arn.apply(tlsOnlyPolicy) }, { ...child, dependsOn: blocked });
    new aws.s3.BucketLifecycleConfiguration(
      name,
      { bucket, rules: LIFECYCLE_RULES },
      { ...child, dependsOn: versioning },
    );

    // Retained, because an older launch template or a booting node may still name one.
    const scripts = listAssets("scripts").map(
      (script) =>
        new aws.s3.BucketObjectv2(
          childName(name, script),
          { bucket, key: scriptKey(script), content: readAsset(`scripts/${script}`), contentType: "text/plain" },
          { ...child, dependsOn: [blocked, versioning], retainOnDelete: true },
        ),
    );
    this.bucket = after(scripts, bucket);
    this.registerOutputs();
  }
}
