import type * as pulumi from "@pulumi/pulumi";

/** The cluster's place in AWS. The region and the account are those of the AWS provider. */
export interface AwsArgs {
  /** The range of the VPC to create, from /16 to /21. Not with `vpcId`. Fixed at creation. Default: `10.0.0.0/16`. */
  vpcCidr?: string;
  /** Two to five zones for that VPC. Fixed at creation. Default: the first three that offer the instance types. */
  availabilityZones?: string[];
  /** One NAT gateway for all zones, which costs less and fails with its zone. Default: true with one controller, unless the cluster began with more. */
  singleNatGateway?: boolean;
  /** A VPC of yours, in place of a new one. Needs `privateSubnetIds`. Fixed at creation. Default: none. */
  vpcId?: pulumi.Input<string>;
  /** With `vpcId`: the nodes' subnets, which need a route to the internet. Default: none. */
  privateSubnetIds?: pulumi.Input<pulumi.Input<string>[]>;
  /** With `vpcId`, for a balancer that faces the internet: its subnets, one in each of the nodes' zones. Default: none. */
  publicSubnetIds?: pulumi.Input<pulumi.Input<string>[]>;
  /** Gives the API's balancer private addresses only. Fixed at creation. Default: false. */
  internalApi?: boolean;
  /** Who may reach the API, in addition to the nodes. Default: anyone, `["0.0.0.0/0"]`. */
  apiAllowedCidrs?: pulumi.Input<pulumi.Input<string>[]>;
  /** Who may reach the nodes' SSH port. Nodes have no public address. Default: nobody. */
  sshAllowedCidrs?: string[];
  /** Who may reach the workers' node ports, 30000 to 32767, by TCP and UDP. A change replaces nothing. Default: nobody. */
  nodePortAllowedCidrs?: string[];
  /** A name for the API, used in `kubeconfig`. A change restarts each API server in turn. Default: the balancer's name. */
  dns?: AwsDnsArgs;
  /** A second balancer, which forwards to an ingress controller of yours. A change replaces no machine. Default: none. */
  ingress?: AwsIngressArgs;
  /**
   * A bucket of yours in this region. The cluster keeps to a folder named after `clusterIdentifier`, changes no setting,
   * and leaves the folder behind when it is destroyed. Fixed at creation. Default: a new bucket.
   */
  bucket?: pulumi.Input<string>;
  /**
   * A symmetric KMS key of yours, for the controllers' configs, every disk and the backups. Fixed at creation.
   * Default: new keys for the configs, the backups and workers' disks, and the account's default key for other disks.
   */
  kmsKeyArn?: pulumi.Input<string>;
  /** The ARN of a policy that bounds every IAM role that the cluster makes. A change replaces nothing. Default: none. */
  permissionsBoundary?: pulumi.Input<string>;
  /**
   * Lets pods take IAM roles: see `serviceAccountRole`. It publishes the key that verifies service-account tokens in a
   * public bucket of its own. A change restarts each API server in turn. Default: the same as `ebsCsiDriver`.
   */
  serviceAccountRoles?: boolean;
  /** Installs the EBS CSI driver, on a role of its own, and a default StorageClass. A change replaces no machine. Default: false. */
  ebsCsiDriver?: boolean;
  /**
   * Gives each Service of type `LoadBalancer` a load balancer, which is billed, and which Pulumi does not know. Delete
   * those Services before you turn it off or destroy the cluster. A change restarts each controller's kubelet. Default: false.
   */
  loadBalancers?: boolean;
  /**
   * An SNS topic in the cluster's region, for CloudWatch alarms on the controllers, backups, certificates and etcd's size.
   * A change replaces no machine. Default: none, and no metrics are sent.
   */
  alertTopicArn?: pulumi.Input<string>;
}

/** A Route 53 record for the API. */
export interface AwsDnsArgs {
  /** The hosted zone, public or private. Required. */
  zoneId: pulumi.Input<string>;
  /** The whole name, such as `api.prod.example.com`. Required. */
  name: pulumi.Input<string>;
}

/** A network load balancer in front of the workers' node ports. */
export interface AwsIngressArgs {
  /** The node port to which each of the balancer's TCP ports forwards. Default: `{ "80": 30080, "443": 30443 }`. */
  ports?: Record<string, number>;
  /** The pools that take the traffic. A change replaces no machine. Default: all of `workerPools`. */
  pools?: string[];
  /** Who may reach the balancer. Default: anyone, `["0.0.0.0/0"]`. */
  allowedCidrs?: pulumi.Input<pulumi.Input<string>[]>;
  /** Gives the balancer private addresses only. A change replaces it, with an outage. Default: the same as `internalApi`. */
  internal?: boolean;
  /** Begins each connection with a PROXY protocol v2 header, which your ingress controller must expect. Default: false. */
  proxyProtocol?: boolean;
}

/** What a pool needs to know of its cluster on AWS. */
export interface AwsContext {
  /** The beginning of every name in the cloud, and the cluster's id in its tags. */
  clusterId: pulumi.Input<string>;
  /** The bucket that holds the boot files and the nodes' reports: its name, and in a shared one `/` and a folder. */
  bucket: pulumi.Input<string>;
  /** The nodes' subnets. */
  subnetIds: pulumi.Input<pulumi.Input<string>[]>;
  /** The security group of this kind of node. */
  securityGroupId: pulumi.Input<string>;
  /** The tags that mark a resource as the cluster's. Default: none. */
  tags?: Record<string, string>;
  /** The ARN of the policy that bounds the nodes' roles. Default: none. */
  permissionsBoundary?: pulumi.Input<string>;
  /** The KMS key for disks. Default: the account's default key. */
  diskKeyArn?: pulumi.Input<string>;
  /** The service-linked role with which Auto Scaling may use that key. Default: the account's default role. */
  autoScalingRoleArn?: pulumi.Input<string>;
  /** The ingress balancer's targets. Default: none. */
  ingress?: AwsIngressTargets;
}

/** Which pools the ingress balancer leads to, and through what. */
export interface AwsIngressTargets {
  /** The pools' names. */
  pools: string[];
  /** The target groups, each by its port and node port, as in `80-30080`. */
  targetGroupArns: Record<string, pulumi.Input<string>>;
}

/** What the EBS CSI driver needs of AWS. */
export interface EbsCsiDriverAccess {
  /** The role of its controller. Required. */
  roleArn: string;
  /** The cluster's region. Required. */
  region: string;
  /** The key of the default StorageClass's volumes. Default: the account's. */
  kmsKeyArn?: string;
  /** The tags of its volumes. Required. */
  tags: Record<string, string>;
}
