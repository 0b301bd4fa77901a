import * as pulumi from "@pulumi/pulumi";
import { typeToken } from "../engine/naming";
import { after } from "../engine/ordering";
import { PORTS } from "../versions";
import { cloudName } from "./context";
import { aws } from "./sdk";
import { createSecurityGroups, type SecurityGroupArgs } from "./security-groups";
import type { Vpc } from "./vpc";

export interface NetworkArgs extends Omit<SecurityGroupArgs, "vpc"> {
  /** Makes or finds the VPC, under the parent that it is given. */
  vpc: (parent: pulumi.Resource) => Vpc;
}

/** The VPC, the security groups and the API's load balancer. */
export class Network extends pulumi.ComponentResource {
  readonly vpc: Vpc;
  readonly securityGroups: ReturnType<typeof createSecurityGroups>;
  readonly apiHost: pulumi.Output<string>;
  readonly apiTargetGroupArn: pulumi.Output<string>;

  constructor(name: string, args: NetworkArgs, opts: pulumi.ComponentResourceOptions) {
    super(typeToken("Network"), name, {}, opts);
    const child = { parent: this };
    this.vpc = args.vpc(this);
    this.securityGroups = createSecurityGroups(name, { ...args, vpc: this.vpc }, this);

    const identity = { name: cloudName(args.clusterId, "api"), tags: args.tags };
    const balancer = new aws.lb.LoadBalancer(
      name,
      {
        ...identity,
        loadBalancerType: "network",
        internal: args.spec.internalApi,
        subnets: this.vpc.balancerSubnetIds,
        securityGroups: [this.securityGroups.api],
        enableCrossZoneLoadBalancing: true,
      },
      child,
    );
    const targets = new aws.lb.TargetGroup(
      name,
      {
        ...identity,
        vpcId: this.vpc.id,
        protocol: "TCP",
        port: PORTS.api,
        // Addresses outlive instances, and without the client's own a controller can be sent back to itself.
        targetType: "ip",
        preserveClientIp: "false",
        deregistrationDelay: 30,
        healthCheck: {
          protocol: "HTTPS",
          path: "/readyz",
          interval: 10,
          timeout: 5,
          healthyThreshold: 2,
          unhealthyThreshold: 2,
        },
      },
      child,
    );
    const listener = new aws.lb.Listener(
      name,
      {
        loadBalancerArn: balancer.arn,
        protocol: "TCP",
        port: PORTS.api,
        defaultActions: [{ type: "forward", targetGroupArn: targets.arn }],
        tags: args.tags,
      },
      child,
    );
    this.apiHost = after([listener], balancer.dnsName);
    this.apiTargetGroupArn = targets.arn;
    this.registerOutputs();
  }
}
