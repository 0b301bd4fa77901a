import * as pulumi from "@pulumi/pulumi";
import { childName } from "../../../engine/naming";
import { aws } from "../../../engine/sdks";
import { shielded } from "../../../engine/shield";
import type { Tags } from "../../../spec/resolve";
import { fingerprint } from "../../../text";
import { cloudName, named } from "../common/context";
import type { AwsIngressOutputs } from "../spec/outputs";
import type { AwsSpec } from "../spec/schema";
import { byFamily } from "./security-groups";
import type { Vpc } from "./vpc";

export interface IngressArgs {
  clusterId: pulumi.Output<string>;
  spec: NonNullable<AwsSpec["ingress"]>;
  internal: boolean;
  vpc: Vpc;
  workerSecurityGroupId: pulumi.Output<string>;
  tags: Tags;
}

/** A balancer apart from the API's, since the two seldom admit the same people. */
export function createIngress(clusterName: string, args: IngressArgs, parent: pulumi.Resource): AwsIngressOutputs {
  const { clusterId, spec, internal, vpc, workerSecurityGroupId, tags } = args;
  const name = childName(clusterName, "ingress");
  const opts = { parent };
  const tcp = (port: number): { protocol: string; fromPort: number; toPort: number } => ({
    protocol: "tcp",
    fromPort: port,
    toPort: port,
  });
  const nodePorts = [...new Set(Object.values(spec.ports))];

  const groupName = cloudName(clusterId, "ingress");
  const allowed = byFamily(pulumi.output(spec.allowedCidrs));
  const group = shielded(
    aws.ec2.SecurityGroup,
    name,
    {
      name: groupName,
      description: "Kubernetes ingress",
      vpcId: vpc.id,
      ingress: Object.keys(spec.ports).map((port) => ({ ...tcp(Number(port)), ...allowed })),
      egress: nodePorts.map((port) => ({ ...tcp(port), securityGroups: [workerSecurityGroupId] })),
      tags: named(tags, groupName),
    },
    opts,
  );
  for (const port of nodePorts) {
    new aws.vpc.SecurityGroupIngressRule(
      childName(name, String(port)),
      {
        securityGroupId: workerSecurityGroupId,
        description: "ingress",
        ipProtocol: "tcp",
        fromPort: port,
        toPort: port,
        referencedSecurityGroupId: group.id,
        tags,
      },
      opts,
    );
  }

  const balancer = shielded(
    aws.lb.LoadBalancer,
    name,
    {
      // Four characters are all that the longest cluster id leaves.
      name: cloudName(clusterId, "web"),
      loadBalancerType: "network",
      internal,
      subnets: vpc.balancerSubnetIds(internal, name, parent),
      securityGroups: [group.id],
      enableCrossZoneLoadBalancing: true,
      tags,
    },
    opts,
  );
  const routes = Object.entries(spec.ports).map(([port, nodePort]) => {
    // Named after both ports, so that the group for a new node port can be made while the old one still serves.
    const route = `${port}-${nodePort}`;
    const { arn } = shielded(
      aws.lb.TargetGroup,
      childName(name, route),
      {
        name: cloudName(clusterId, fingerprint(route).slice(0, 4)),
        vpcId: vpc.id,
        protocol: "TCP",
        port: nodePort,
        targetType: "instance",
        // Behind an internal balancer, a pod that kept its node's address could not be sent back to that node.
        preserveClientIp: String(!internal),
        proxyProtocolV2: spec.proxyProtocol,
        deregistrationDelay: 30,
        healthCheck: { protocol: "TCP", interval: 10, healthyThreshold: 2, unhealthyThreshold: 2 },
        tags,
      },
      opts,
    );
    new aws.lb.Listener(
      childName(name, port),
      {
        loadBalancerArn: balancer.arn,
        protocol: "TCP",
        port: Number(port),
        defaultActions: [{ type: "forward", targetGroupArn: arn }],
        tags,
      },
      opts,
    );
    return [route, arn] as const;
  });
  return { dnsName: balancer.dnsName, zoneId: balancer.zoneId, targetGroupArns: Object.fromEntries(routes) };
}
