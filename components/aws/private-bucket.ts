import type * as sdk from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { tlsOnlyPolicy } from "./bucket-policy";
import { aws } from "./sdk";

/** Makes a bucket private, versioned, encrypted and closed to plain HTTP. Gives what must precede its first object. */
export function lockDown(
  name: string,
  { id: bucket, arn }: sdk.s3.Bucket,
  encryption: sdk.types.input.s3.BucketServerSideEncryptionConfigurationRule,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const blocked = new aws.s3.BucketPublicAccessBlock(
    name,
    { bucket, blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true },
    opts,
  );
  return [
    blocked,
    new aws.s3.BucketPolicy(name, { bucket, policy: arn.apply(tlsOnlyPolicy) }, { ...opts, dependsOn: blocked }),
    new aws.s3.BucketVersioning(name, { bucket, versioningConfiguration: { status: "Enabled" } }, opts),
    new aws.s3.BucketServerSideEncryptionConfiguration(name, { bucket, rules: [encryption] }, opts),
  ];
}
