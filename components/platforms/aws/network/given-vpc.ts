// A VPC that the user brings: read and checked, and never changed.
import type * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../../engine/failure";
import { valueIfKnown } from "../../../engine/internals";
import { ask, found, lookedUp } from "../../../engine/look-up";
import { childName } from "../../../engine/naming";
import { recordAtCreation } from "../../../engine/record";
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

/** The subnet that a balancer has in each zone, while it is still given: a network balancer that loses one is replaced. */
function keptSubnetIds(
  subnets: pulumi.Output<Subnet[][]>,
  name: string,
  parent: pulumi.Resource,
): pulumi.Output<string[]> {
  const byZone = subnets.apply(([firsts = []]) =>
    Object.fromEntries(firsts.map((one) => [one.availabilityZone, one.id])),
  );
  const { values } = recordAtCreation(name, byZone, { parent });
  return subnets.apply(async ([firsts = [], ...others]) => {
    const kept = await valueIfKnown(values);
    return firsts.map((first) => (others.flat().find(({ id }) => id === kept?.[first.availabilityZone]) ?? first).id);
  });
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
    const [internal, external] = [nodes, publics].map(acrossZones);
    const facesInternet = !spec.internalApi || spec.ingress?.internal === false;
    const unserved = nodes.find((node) => !publics.some((subnet) => subnet.availabilityZone === node.availabilityZone));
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
      nodes: idsOf(internal.flat()),
      publics: idsOf(publics),
      internal,
      external,
      natAddresses,
      ranges: [...ranges],
      zones: (internal[0] ?? []).map((subnet) => subnet.availabilityZone),
    };
  });
  return {
    id: vpcFacts.id,
    privateSubnetIds: vpcFacts.nodes,
    publicSubnetIds: vpcFacts.publics,
    balancerSubnetIds: (internal, name, network) => {
      const kind = internal ? "internal" : "external";
      return keptSubnetIds(vpcFacts[kind], childName(name, `${kind}-subnets`), network);
    },
    natAddresses: vpcFacts.natAddresses,
    zones: vpcFacts.zones,
    ranges: vpcFacts.ranges,
  };
}
