import type * as pulumi from "@pulumi/pulumi";
import type { Tags } from "../cluster/resolve";
import { childName } from "../engine/naming";
import { after } from "../engine/ordering";
import { cloudName } from "./context";
import { aws } from "./sdk";

const OPERATIONS = [
  "Encrypt",
  "Decrypt",
  "ReEncryptFrom",
  "ReEncryptTo",
  "GenerateDataKey",
  "GenerateDataKeyWithoutPlaintext",
  "DescribeKey",
  "CreateGrant",
];

/**
 * Auto Scaling launches in its own name, and its role cannot use a customer's key: each worker would end at once. A grant
 * lets it, and leaves the key's policy alone. The role is the cluster's own, since the account's default one may not exist
 * yet, and would open the key to every other group. Gives the role's ARN.
 */
export function letAutoScalingUse(
  name: string,
  { keyArn, clusterId, tags }: { keyArn: pulumi.Input<string>; clusterId: pulumi.Output<string>; tags: Tags },
  opts: pulumi.CustomResourceOptions,
): pulumi.Output<string> {
  const child = childName(name, "auto-scaling");
  const role = new aws.iam.ServiceLinkedRole(
    child,
    { awsServiceName: "autoscaling.amazonaws.com", customSuffix: clusterId, tags },
    opts,
  );
  const grant = new aws.kms.Grant(
    child,
    { name: cloudName(clusterId, "auto-scaling"), keyId: keyArn, granteePrincipal: role.arn, operations: OPERATIONS },
    opts,
  );
  return after([grant], role.arn);
}
