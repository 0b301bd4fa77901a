import * as pulumi from "@pulumi/pulumi";
import { pool, refusals } from "./support";

const REFUSED = {
  names: [
    [
      { clusterName: "a/b" },
      'clusterName: "a/b" is not valid. Give up to 128 letters, digits, spaces, dots, dashes and underscores',
    ],
    [
      { clusterName: "--" },
      'clusterName: "--" is not valid. Give up to 128 letters, digits, spaces, dots, dashes and underscores',
    ],
    [
      { workerPools: { "controller-0": {} } },
      'workerPools.controller-0: "controller-0" is the name of a controller. Choose another',
    ],
    [
      { workerPools: { "a b": {} } },
      'workerPools["a b"]: "a b" is not valid. Give a name of up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end',
    ],
    [
      { workerPools: { a: {}, " a": {} } },
      'workerPools[" a"]: " a" repeats the name of another entry. Remove one of them',
    ],
  ],
  versions: [
    [
      { kubernetesVersion: undefined },
      'kubernetesVersion: is missing. Give a release with all three numbers, such as "1.36.6"',
    ],
    [
      { kubernetesVersion: 1.36 },
      'kubernetesVersion: 1.36 is a number, not text. Put it in quotes, and give a release with all three numbers, such as "1.36.6"',
    ],
    [
      { kubernetesVersion: "1.36" },
      'kubernetesVersion: "1.36" is not valid. Give a release with all three numbers, such as "1.36.6"',
    ],
    [
      { kubernetesVersion: "1.32.9" },
      'kubernetesVersion: "1.32.9" is not supported. Give 1.33 or a later 1.x, such as "1.36.6"',
    ],
    [
      { os: { version: "2905.2.6" } },
      'os.version: "2905.2.6" is not valid. Give a Flatcar release from 3185.0.0 on, or "current"',
    ],
    [
      { os: { imageId: "ami-1", channel: "beta" } },
      "os.imageId: stands beside beta, but an image is of one release already. Give imageId, or channel and version",
    ],
    [
      { images: { etcd: "etcd" } },
      'images.etcd: "etcd" is not valid. Give an image with a tag or a digest, such as registry.example.com/etcd:v3.6.14',
    ],
  ],
  "the shape": [
    [{ aws: undefined }, "aws: is missing. Give exactly one of aws, equinixMetal, bareMetal; `aws: {}` will do"],
    [
      pool({ kubelet: true }),
      "workerPools.a.kubelet: true is not valid. Give an object with any of: config, extraArgs, hostPaths",
    ],
    [
      { aws: undefined, equinixMetal: { projectId: "11111111-2222-3333-4444-555555555555", metro: "da11" } },
      'equinixMetal.metro: "da11" is not valid. Give a metro\'s two letters, such as da, and not a facility',
    ],
    [{ workerpools: {} }, "workerpools: is not an argument. Did you mean workerPools?"],
    [{ workerPools: [{ name: "a" }] }, "workerPools: is not a map. Give an object, keyed by name"],
    [{ sshKeys: "ssh-ed25519 AAAA" }, "sshKeys: is not a list. Put it in square brackets"],
    [{ waitForReady: "no" }, 'waitForReady: "no" is not valid. Give true or false'],
    [{ readyTimeout: 20 }, "readyTimeout: 20 is not valid. Give a duration from 1s to 24h, such as 90s or 5m"],
    [
      { controllers: { count: 3n } },
      'controllers.count: "3n" is not valid. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety',
    ],
    [{ aws: { vpcId: new Map() } }, 'aws.vpcId: "(a Map)" is not valid. Give an id that begins with vpc-'],
  ],
  sizes: [
    [
      { controllers: { count: 2 } },
      "controllers.count: 2 is not valid. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety",
    ],
    [
      { controllers: { count: 0 } },
      "controllers.count: 0 is not valid. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety",
    ],
    [pool({ count: 1.5 }), "workerPools.a.count: 1.5 is not valid. Give a whole number from 0 to 5000"],
    [
      pool({ count: 2, maxSize: 3 }),
      "workerPools.a.count: 2 stands beside minSize or maxSize. Give count, or those two",
    ],
    [pool({ minSize: 3 }), "workerPools.a.maxSize: is missing. Give minSize and maxSize together"],
    [pool({ minSize: 3, maxSize: 2 }), "workerPools.a.minSize: 3 is above maxSize, 2. Lower it, or raise maxSize"],
    [pool({ diskSize: 8 }), "workerPools.a.diskSize: 8 is not valid. Give a whole number from 16 to 16384"],
    [
      pool({ drainTimeout: "2h" }),
      'workerPools.a.drainTimeout: "2h" is not valid. Give a duration from 10s to 1h50m, such as 90s or 5m',
    ],
    [
      { controllers: { instanceRevisions: { "controller-1": 1 } } },
      "controllers.instanceRevisions.controller-1: is not a controller. Use controller-0",
    ],
  ],
  ranges: [
    [
      { network: { podCidr: "10.0.0.0/8" } },
      "network.podCidr: 10.0.0.0/8 overlaps network.serviceCidr, 10.3.0.0/16. Choose ranges that lie apart",
      "aws.vpcCidr: 10.0.0.0/16 overlaps network.podCidr, 10.0.0.0/8. Choose ranges that lie apart",
    ],
    [
      { aws: { vpcCidr: "10.2.0.0/16" } },
      "aws.vpcCidr: 10.2.0.0/16 overlaps network.podCidr, 10.2.0.0/16. Choose ranges that lie apart",
    ],
    [
      { network: { podCidr: "169.254.0.0/16" } },
      "network.podCidr: 169.254.0.0/16 overlaps the link-local range, 169.254.0.0/16. Choose ranges that lie apart",
    ],
    [
      { network: { podCidr: "10.2.0.0/25" } },
      'network.podCidr: "10.2.0.0/25" has the wrong size: each node takes a /24 of it, and it may hold 65536 nodes at most. Give a range from /8 to /24',
    ],
    [
      { network: { podCidr: "10.2.0.0/22" }, controllers: { count: 3 }, ...pool({ count: 10 }) },
      "network.podCidr: 10.2.0.0/22 has room for 4 nodes, at a /24 each, but the cluster may have 13. Give a /20 or wider",
    ],
    [
      { network: { podCidr: "10.2.0.1/16" } },
      'network.podCidr: "10.2.0.1/16" is not the start of its range. Give 10.2.0.0/16',
    ],
    [
      { network: { serviceCidr: "10.16.0.0/29" } },
      'network.serviceCidr: "10.16.0.0/29" has the wrong size. Give a range from /12 to /28',
    ],
    [
      { network: { cni: "none", mtu: 1400 } },
      "network.mtu: 1400 is a setting of flannel, but network.cni is none. Remove it, and set it in your own CNI",
    ],
    [
      { aws: { apiAllowedCidrs: ["203.0.113.7"] } },
      'aws.apiAllowedCidrs[0]: "203.0.113.7" has no prefix length. For that one address, give 203.0.113.7/32',
    ],
  ],
  "the VPC": [
    [
      { aws: { vpcCidr: "10.0.0.0/24" } },
      'aws.vpcCidr: "10.0.0.0/24" has the wrong size for a VPC with a balancer\'s subnet in each zone. Give a range from /16 to /21',
    ],
    [
      { aws: { vpcId: "vpc-1", vpcCidr: "10.0.0.0/16" } },
      'aws.vpcCidr: "10.0.0.0/16" describes a new VPC, but aws.vpcId names yours. Remove one',
      "aws.privateSubnetIds: is missing. With aws.vpcId, give the nodes' subnets",
      "aws.publicSubnetIds: is missing. With aws.vpcId, give the balancer's subnets, or set aws.internalApi",
    ],
    [
      { aws: { privateSubnetIds: ["subnet-1"] } },
      "aws.privateSubnetIds: needs the VPC that they belong to. Give aws.vpcId too",
    ],
    [
      { aws: { availabilityZones: ["us-east-1a", "US-EAST-1A"] } },
      'aws.availabilityZones: ["us-east-1a"] is too few. Give two to five',
    ],
  ],
  "an Output where a plain value is needed": [
    [
      { controllers: { count: pulumi.output(3) } },
      "controllers.count: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      { workerPools: pulumi.output({}) },
      "workerPools: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      pool({ drainTimeout: Promise.resolve("1m") }),
      "workerPools.a.drainTimeout: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      { kubelet: { config: { kubeReserved: { cpu: pulumi.secret("hunter2") } } } },
      "kubelet.config.kubeReserved.cpu: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      { aws: { vpcCidr: [pulumi.secret("hunter2")] } },
      'aws.vpcCidr: ["(an Output)"] is not valid. Give an IPv4 range, such as 10.8.0.0/16',
    ],
  ],
};

describe("a cluster's arguments are refused", () => refusals(REFUSED));
