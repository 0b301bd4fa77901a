/** What any pool takes on AWS alone. */
export interface AwsPoolArgs {
  /** AWS: the root disk's size in GiB. A change replaces the machines. Default: 40. */
  diskSize?: number;
  /** AWS: raise it to replace every machine, and to look up the channel's newest release again. Default: 0. */
  revision?: number;
}

/** What the controllers take on AWS alone. */
export interface AwsControllersArgs {
  /** AWS: a Nitro instance type. A change stops and starts each controller in turn. Default: `t3.medium`. */
  instanceType?: string;
  /** AWS: the size of each etcd volume in GiB. Fixed at creation. Default: 20. */
  etcdVolumeSize?: number;
  /** AWS: raise one, as in `{ "controller-1": 1 }`, to replace that machine and keep its etcd data. Default: all 0. */
  instanceRevisions?: Record<string, number>;
}

/** What a pool of workers takes on AWS alone. */
export interface AwsWorkersArgs {
  /** AWS: the least number of workers, where an autoscaler sets the size. Needs `maxSize`. Default: `count`. */
  minSize?: number;
  /** AWS: the greatest number of workers. Needs `minSize`. Default: `count`. */
  maxSize?: number;
  /** AWS: instance types of one architecture, the preferred first. Default: `["t3.medium"]`. */
  instanceTypes?: string[];
  /** AWS: buy Spot capacity, at no more than the on-demand price. Default: false. */
  spot?: boolean;
}
