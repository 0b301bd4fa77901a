// The facts about what surrounds the nodes: the network, the store and the account.
import ipaddr from "ipaddr.js";
import { tlsOnlyPolicy } from "../aws/bucket-policy";
import { workerPolicy } from "../aws/iam";
import type { ClusterSpec, PoolSpec } from "../cluster/schema";
import type { Firewall } from "../ssh/firewall";
import { machinesOf } from "../ssh/machines";
import { PORTS } from "../versions";
import type { Eventual } from "./collect";
import { type Attachment, type Facts, NODE_PORTS, type Opening, SSH_PORT } from "./facts";

type Surroundings = { [Part in "openings" | "attachments" | "bucketPolicy" | "workerPolicy"]: Eventual<Facts[Part]> };

const ANYWHERE = ["0.0.0.0/0", "::/0"];
const EVERY_PORT: [number, number] = [1, 65535];
const BUCKET = "cluster-assets";
const LOCATION = { partition: "aws", region: "us-east-1", dnsSuffix: "amazonaws.com" };

const only = (port: number): [number, number] => [port, port];

const isPublic = (address?: string): boolean => address !== undefined && ipaddr.parse(address).range() === "unicast";

/** @param unfiltered Who reaches a port that the firewall does not guard. */
function firewallOpenings(
  platform: string,
  { privateCidrs, sshAllowedCidrs = [], apiAllowedCidrs }: Partial<Firewall>,
  unfiltered: string[],
): Opening[] {
  return [
    {
      ports: EVERY_PORT,
      cidrs: privateCidrs ?? unfiltered,
      from: `${privateCidrs ? "" : "The lack of "}${platform}.privateCidrs`,
    },
    { ports: only(SSH_PORT), cidrs: sshAllowedCidrs, from: `${platform}.sshAllowedCidrs` },
    {
      ports: only(PORTS.api),
      cidrs: apiAllowedCidrs ?? (privateCidrs ? unfiltered : []),
      from: `${platform}.apiAllowedCidrs`,
    },
  ];
}

function openingsOf(spec: ClusterSpec): Eventual<Opening>[] {
  const { aws, bareMetal, equinixMetal } = spec;
  if (equinixMetal) return firewallOpenings("equinixMetal", equinixMetal, ANYWHERE);
  if (bareMetal) {
    const faceTheWorld = machinesOf(spec).some(({ own }) => isPublic(own.address));
    return firewallOpenings("bareMetal", bareMetal, faceTheWorld ? ["0.0.0.0/0"] : []);
  }
  if (!aws) return [];
  const { ingress, internalApi } = aws;
  // The balancer passes on whatever it lets in, to any port that it is told.
  const balanced = ingress && !(ingress.internal ?? internalApi) ? Object.entries(ingress.ports) : [];
  return [
    { ports: only(SSH_PORT), cidrs: aws.sshAllowedCidrs, from: "aws.sshAllowedCidrs" },
    { ports: only(PORTS.api), cidrs: internalApi ? [] : aws.apiAllowedCidrs, from: "aws.apiAllowedCidrs" },
    { ports: NODE_PORTS, cidrs: aws.nodePortAllowedCidrs, from: "aws.nodePortAllowedCidrs" },
    ...balanced.map(([port, to]) => ({
      ports: only(to),
      cidrs: ingress!.allowedCidrs,
      from: `aws.ingress.ports.${port}`,
    })),
  ];
}

export function poolAttachments(pools: [string, PoolSpec][]): Eventual<Attachment>[] {
  return pools.flatMap(([path, { policyArns, securityGroupIds }]) => [
    ...(policyArns ? [{ kind: "policies", ids: policyArns, from: `${path}.policyArns` } as const] : []),
    ...(securityGroupIds
      ? [{ kind: "securityGroups", ids: securityGroupIds, from: `${path}.securityGroupIds` } as const]
      : []),
  ]);
}

export function collectSurroundings(spec: ClusterSpec, pools: [string, PoolSpec][]): Surroundings {
  const bucket = spec.aws?.bucket;
  return {
    openings: openingsOf(spec),
    attachments: [
      ...(bucket === undefined ? [] : [{ kind: "buckets" as const, ids: [bucket], from: "aws.bucket" }]),
      ...poolAttachments(pools),
    ],
    bucketPolicy: spec.aws && bucket === undefined ? tlsOnlyPolicy(`arn:aws:s3:::${BUCKET}`) : undefined,
    workerPolicy: spec.aws && workerPolicy(LOCATION, BUCKET, "pool", "group"),
  };
}
