import type * as pulumi from "@pulumi/pulumi";

/** The AWS resources to which you may attach your own. */
export interface AwsOutputs {
  /** The VPC. */
  vpcId: pulumi.Output<string>;
  /** The nodes' subnets. */
  privateSubnetIds: pulumi.Output<string[]>;
  /** The subnets with a route to the internet gateway. */
  publicSubnetIds: pulumi.Output<string[]>;
  /** The controllers' security group. Add rules to it as resources of their own. */
  controllerSecurityGroupId: pulumi.Output<string>;
  /** The security group of all workers. Add rules to it as resources of their own. */
  workerSecurityGroupId: pulumi.Output<string>;
  /** The name of the controllers' IAM role. */
  controllerRoleName: pulumi.Output<string>;
  /** The name of each pool's IAM role, by pool. */
  workerRoleNames: Record<string, pulumi.Output<string>>;
  /** The name of each pool's Auto Scaling group, by pool. */
  autoScalingGroupNames: Record<string, pulumi.Output<string>>;
  /** Each controller's instance, by name. */
  controllerInstanceIds: Record<string, pulumi.Output<string>>;
  /** Each controller's etcd volume, by name. */
  etcdVolumeIds: Record<string, pulumi.Output<string>>;
  /** The name of the bucket that holds the boot files and the nodes' reports. */
  bucket: pulumi.Output<string>;
  /** The KMS key under which the controllers' configs are stored. */
  kmsKeyArn: pulumi.Output<string>;
}
