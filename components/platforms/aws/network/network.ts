import * as pulumi from "@pulumi/pulumi";
import { computed } from "../../../engine/computed";
import { typeToken } from "../../../engine/naming";
import { after } from "../../../engine/ordering";
import { aws } from "../../../engine/sdks";
import { shielded } from "../../../engine/shield";
import { PORTS } from "../../../versions";
import { cloudName } from "../common/context";
import type { AwsBalancerOutputs, AwsIngressOutputs } from "../spec/outputs";
import { createIngress } from "./ingress";
import { createSecurityGroups, type SecurityGroupArgs } from "./security-groups";
import type { Vpc } from "./vpc";

export interface NetworkArgs extends Omit<SecurityGroupArgs, "vpc"> {
  /** Makes or finds the VPC, under the parent that it is given. */
  vpc: (parent: pulumi.Resource) => Vpc;
  deletionProtection: boolean;
}

/** The VPC, the security groups, the balancers and the API's name. */
export class Network extends pulumi.ComponentResource {
  readonly vpc: Vpc;
  readonly securityGroups: ReturnType<typeof createSecurityGroups>;
  readonly apiHost: pulumi.Output<string>;
  readonly apiTargetGroupArn: pulumi.Output<string>;
  readonly apiBalancer: AwsBalancerOutputs;
  /** The user's name for the API, for whatever needs it to resolve. */
  readonly apiName?: pulumi.Output<string>;
  readonly ingress?: AwsIngressOutputs;

  constructor(name: string, args: NetworkArgs, opts: pulumi.ComponentResourceOptions) {
    super(typeToken("Network"), name, {}, opts);
    const child = { parent: this };
    this.vpc = args.vpc(this);
    this.securityGroups = createSecurityGroups(name, { ...args, vpc: this.vpc }, this);

    const identity = { name: cloudName(args.clusterId, "api"), tags: args.tags };
    const balancer = shielded(
      aws.lb.LoadBalancer,
      name,
      {
        ...identity,
        loadBalancerType: "network",
        internal: args.spec.internalApi,
        subnets: this.vpc.balancerSubnetIds(args.spec.internalApi, name, this),
        securityGroups: [this.securityGroups.api],
        enableCrossZoneLoadBalancing: true,
      },
      // Every node knows the API by this balancer's name.
      { ...child, protect: args.deletionProtection },
    );
    const targets = shielded(
      aws.lb.TargetGroup,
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
        // An API server that is about to stop fails its check first, and then closes its connections itself.
        targetHealthStates: [{ enableUnhealthyConnectionTermination: false, unhealthyDrainingInterval: 60 }],
        healthCheck: {
          protocol: "HTTPS",
          path: "/readyz",
          interval: 5,
          timeout: 4,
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
    this.apiHost = after([listener], computed(balancer.dnsName));
    this.apiTargetGroupArn = targets.arn;
    this.apiBalancer = { dnsName: balancer.dnsName, zoneId: balancer.zoneId };

    const { dns, ingress, internalApi } = args.spec;
    if (dns) {
      const alias = { name: balancer.dnsName, zoneId: balancer.zoneId, evaluateTargetHealth: false };
      const record = new aws.route53.Record(name, { ...dns, type: "A", aliases: [alias] }, child);
      this.apiName = after([record], pulumi.output(dns.name));
    }
    if (ingress) {
      const place = { vpc: this.vpc, workerSecurityGroupId: this.securityGroups.workers };
      const internal = ingress.internal ?? internalApi;
      this.ingress = createIngress(name, { ...args, ...place, spec: ingress, internal }, this);
    }
    this.registerOutputs();
  }
}
