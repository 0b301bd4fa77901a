import type * as pulumi from "@pulumi/pulumi";

/** The cluster's place in AWS. The region and the account are those of the AWS provider. */
export interface AwsArgs {
  /** The range of the VPC to create, from /16 to /21. Not with `vpcId`. Fixed at creation. Default: `10.0.0.0/16`. */
  vpcCidr?: string;
  /** Two to five zones for that VPC. Fixed at creation. Default: the first three that offer the instance types. */
  availabilityZones?: string[];
  /** One NAT gateway for all zones, which costs less and fails with its zone. Default: true with one controller. */
  singleNatGateway?: boolean;
  /** A VPC of yours, in place of a new one. Needs `privateSubnetIds`. Fixed at creation. Default: none. */
  vpcId?: pulumi.Input<string>;
  /** With `vpcId`: the nodes' subnets, which need a route to the internet. Default: none. */
  privateSubnetIds?: pulumi.Input<pulumi.Input<string>[]>;
  /** With `vpcId`, unless `internalApi`: the balancer's subnets, one in each of the nodes' zones. Default: none. */
  publicSubnetIds?: pulumi.Input<pulumi.Input<string>[]>;
  /** Gives the API's balancer private addresses only. Fixed at creation. Default: false. */
  internalApi?: boolean;
  /** Who may reach the API, beside the nodes. Default: anyone, `["0.0.0.0/0"]`. */
  apiAllowedCidrs?: pulumi.Input<pulumi.Input<string>[]>;
  /** Who may reach the nodes' SSH port. Nodes have no public address. Default: nobody. */
  sshAllowedCidrs?: string[];
}

/** What a pool needs to know of its cluster on AWS. */
export interface AwsContext {
  /** The beginning of every name in the cloud, and the cluster's id in its tags. */
  clusterId: pulumi.Input<string>;
  /** The name of the bucket that holds the boot files and the nodes' reports. */
  bucket: pulumi.Input<string>;
  /** The nodes' subnets. */
  subnetIds: pulumi.Input<pulumi.Input<string>[]>;
  /** The security group of this kind of node. */
  securityGroupId: pulumi.Input<string>;
  /** The tags that mark a resource as the cluster's. Default: none. */
  tags?: Record<string, string>;
}
