// A VPC that the user brings: read and checked, and never changed.
import type * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../../engine/failure";
import { ask, found, lookedUp } from "../../../engine/look-up";
import { aws } from "../../../engine/sdks";
import { when } from "../../../input/problems";
import type { NetworkSettings } from "../../../node/settings";
import { clusterRanges, overlapProblems } from "../../../spec/checks/network";
import type { AwsSpec } from "../spec/schema";
import { foreignSubnets, lookUpSubnets, type Subnet } from "./subnets";
import type { Vpc } from "./vpc";

/** In the order of their zones, with each zone's first before any zone's second, whatever order they were given in. */
function acrossZones(subnets: Subnet[]): Subnet[][] {
  const sorted = subnets.toSorted((a, b) =>
    `${a.availabilityZone} ${a.id}` < `${b.availabilityZone} ${b.id}` ? -1 : 1,
  );
  const firsts = sorted.filter((subnet, index) => subnet.availabilityZone !== sorted[index - 1]?.availabilityZone);
  return firsts.length === 0 ? [] : [firsts, ...acrossZones(sorted.filter((subnet) => !firsts.includes(subnet)))];
}

async function natAddressesOf(vpcId: string, parent: pulumi.Resource): Promise<string[]> {
  const { ids } = await ask(
    aws.ec2.getNatGateways,
    { vpcId, filters: [{ name: "state", values: ["available"] }] },
    parent,
  );
  const addresses = ids.map(async (id) => {
    const gateway = await ask(aws.ec2.getNatGateway, { id }, parent);
    const values = gateway.secondaryAllocationIds ?? [];
    const filters = [{ name: "allocation-id", values }];
    const secondary = values.length > 0 ? (await ask(aws.ec2.getEips, { filters }, parent)).publicIps : [];
    const regional = (gateway.regionalNatGatewayAddresses ?? []).map(({ publicIp }) => publicIp);
    return [gateway.publicIp, ...secondary, ...regional];
  });
  // A private gateway has no public address.
  return [...new Set((await Promise.all(addresses)).flat())].filter(Boolean).sort();
}

export interface GivenVpc extends Vpc {
  /** The nodes' zones, in the order in which controllers take them. */
  zones: pulumi.Output<string[]>;
  ranges: pulumi.Output<string[]>;
}

export function readVpc(subject: string, spec: AwsSpec, network: NetworkSettings, parent: pulumi.Resource): GivenVpc {
  const given = {
    id: spec.vpcId ?? "",
    privateIds: spec.privateSubnetIds ?? [],
    publicIds: spec.publicSubnetIds ?? [],
    allowed: spec.apiAllowedCidrs,
  };
  const vpcFacts = lookedUp(given, async ({ id, privateIds, publicIds, allowed }) => {
    const [vpc, nodes, publics] = await Promise.all([
      found({ subject, path: "aws.vpcId" }, ask(aws.ec2.getVpc, { id }, parent)),
      lookUpSubnets({ subject, path: "aws.privateSubnetIds" }, privateIds, parent),
      lookUpSubnets({ subject, path: "aws.publicSubnetIds" }, publicIds, parent),
    ]);
    const needsNat = !spec.internalApi && !allowed.includes("0.0.0.0/0");
    const natAddresses = needsNat ? await natAddressesOf(id, parent) : [];
    const [[internal = []], [external = []]] = [nodes, publics].map(acrossZones);
    const facesInternet = !spec.internalApi || spec.ingress?.internal === false;
    const unserved = nodes.find(
      (node) => !external.some((subnet) => subnet.availabilityZone === node.availabilityZone),
    );
    const ranges = new Set([vpc.cidrBlock, ...(vpc.cidrBlockAssociations ?? []).map((block) => block.cidrBlock)]);

    refuse(subject, [
      ...[...ranges].flatMap((cidr) => overlapProblems({ name: "aws.vpcId", cidr }, clusterRanges(network))),
      ...foreignSubnets("aws.privateSubnetIds", nodes, id),
      ...foreignSubnets("aws.publicSubnetIds", publics, id),
      ...when(
        facesInternet && unserved,
        "aws.publicSubnetIds",
        `has no subnet in ${unserved?.availabilityZone}, so the balancer would not reach a controller there. Add one`,
      ),
      ...when(
        needsNat && natAddresses.length === 0,
        "aws.apiAllowedCidrs",
        `is narrow, and ${id} has no public NAT gateway whose address would let the nodes in. Set aws.internalApi`,
      ),
    ]);
    const idsOf = (subnets: Subnet[]): string[] => subnets.map((subnet) => subnet.id);
    return {
      id,
      nodes: idsOf(acrossZones(nodes).flat()),
      publics: idsOf(publics),
      internal: idsOf(internal),
      external: idsOf(external),
      natAddresses,
      ranges: [...ranges],
      zones: internal.map((subnet) => subnet.availabilityZone),
    };
  });
  return {
    id: vpcFacts.id,
    privateSubnetIds: vpcFacts.nodes,
    publicSubnetIds: vpcFacts.publics,
    balancerSubnetIds: (internal) => (internal ? vpcFacts.internal : vpcFacts.external),
    natAddresses: vpcFacts.natAddresses,
    zones: vpcFacts.zones,
    ranges: vpcFacts.ranges,
  };
}
