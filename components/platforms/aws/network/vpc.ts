// The VPC that the cluster makes for itself.
import * as pulumi from "@pulumi/pulumi";
import { subnet } from "../../../addresses";
import { childName } from "../../../engine/naming";
import { after } from "../../../engine/ordering";
import { aws } from "../../../engine/sdks";
import { shielded } from "../../../engine/shield";
import { mergedTags, type Tags } from "../../../spec/resolve";
import { cloudName, lookUpLocation, named } from "../common/context";
import { createNatGateways } from "./nat-gateways";

/** What the rest needs of a VPC, ours or the user's. */
export interface Vpc {
  id: pulumi.Output<string>;
  /** For machines: known to them only once their routes out exist. */
  privateSubnetIds: pulumi.Output<string[]>;
  publicSubnetIds: pulumi.Output<string[]>;
  /** One in each zone, for the balancer of that name. */
  balancerSubnetIds(internal: boolean, name: string, parent: pulumi.Resource): pulumi.Output<string[]>;
  /** The public addresses from which nodes reach an internet-facing balancer. */
  natAddresses: pulumi.Output<string[]>;
}

export interface OwnVpcArgs {
  clusterId: pulumi.Output<string>;
  cidr: string;
  zones: pulumi.Output<string[]>;
  /** The number of subnet pairs. It is plain, so with fewer zones two pairs share one. */
  slots: number;
  natGateways: pulumi.Output<number>;
  onDelete: Pick<pulumi.ResourceOptions, "customTimeouts">;
  tags: Tags;
}

export function createVpc(name: string, args: OwnVpcArgs, parent: pulumi.Resource): Vpc {
  const { clusterId, cidr, zones } = args;
  const opts = { parent, ...args.onDelete };
  const tagged = (part: string): Tags => named(args.tags, cloudName(clusterId, part));
  const slots = Array.from({ length: args.slots }, (_, slot) => slot);

  const { id: vpcId } = shielded(
    aws.ec2.Vpc,
    name,
    { cidrBlock: cidr, enableDnsHostnames: true, enableDnsSupport: true, tags: named(args.tags, clusterId) },
    opts,
  );
  const routeTable = (part: string): pulumi.Output<string> =>
    new aws.ec2.RouteTable(childName(name, part), { vpcId, tags: tagged(part) }, opts).id;

  const routedSubnet = (
    part: string,
    slot: number,
    fields: { cidrBlock: string; role: string; routeTableId: pulumi.Output<string>; route: pulumi.Resource },
  ): pulumi.Output<string> => {
    const { id } = shielded(
      aws.ec2.Subnet,
      childName(name, part),
      {
        vpcId,
        cidrBlock: fields.cidrBlock,
        availabilityZone: zones.apply((all) => all[slot % all.length]),
        tags: mergedTags(tagged(part), { [`kubernetes.io/role/${fields.role}`]: "1" }),
      },
      opts,
    );
    const link = new aws.ec2.RouteTableAssociation(
      childName(name, part),
      { subnetId: id, routeTableId: fields.routeTableId },
      opts,
    );
    return after([link, fields.route], id);
  };
  const defaultRoute = (part: string, routeTableId: pulumi.Output<string>, target: object): pulumi.Resource =>
    new aws.ec2.Route(childName(name, part), { routeTableId, destinationCidrBlock: "0.0.0.0/0", ...target }, opts);

  // Each private subnet is an eighth of the VPC. The public ones, which hold only gateways and balancers, share the last.
  const gateway = new aws.ec2.InternetGateway(name, { vpcId, tags: named(args.tags, clusterId) }, opts);
  const publicTable = routeTable("public");
  const toInternet = defaultRoute("public", publicTable, { gatewayId: gateway.id });
  const publicSubnets = slots.map((slot) =>
    routedSubnet(`public-${slot}`, slot, {
      cidrBlock: subnet(subnet(cidr, 3, 7), 3, slot),
      role: "elb",
      routeTableId: publicTable,
      route: toInternet,
    }),
  );

  const nats = createNatGateways(
    name,
    { clusterId, subnetIds: publicSubnets, count: args.natGateways, internetGateway: gateway, tags: args.tags },
    parent,
  );

  const privateTables = slots.map((slot) => routeTable(`private-${slot}`));
  const privateSubnets = privateTables.map((routeTableId, slot) =>
    routedSubnet(`private-${slot}`, slot, {
      cidrBlock: subnet(cidr, 3, slot),
      role: "internal-elb",
      routeTableId,
      route: defaultRoute(`private-${slot}`, routeTableId, { natGatewayId: nats.idFor(slot) }),
    }),
  );
  const s3 = new aws.ec2.VpcEndpoint(
    childName(name, "s3"),
    {
      vpcId,
      serviceName: pulumi.interpolate`com.amazonaws.${lookUpLocation(parent).region}.s3`,
      vpcEndpointType: "Gateway",
      routeTableIds: privateTables,
      tags: tagged("s3"),
    },
    opts,
  );

  return {
    id: vpcId,
    privateSubnetIds: after([s3], pulumi.all(privateSubnets)),
    publicSubnetIds: pulumi.all(publicSubnets),
    balancerSubnetIds: (internal) =>
      pulumi
        .all([pulumi.all(internal ? privateSubnets : publicSubnets), zones])
        .apply(([ids, all]) => ids.slice(0, all.length)),
    natAddresses: nats.addresses,
  };
}
