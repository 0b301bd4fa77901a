// What the cloud controller manager calls for a Service, by the source of kubernetes/cloud-provider-aws.
import { words } from "../../../input/shape";
import type { Location } from "../common/context";
import { allow, policy } from "./documents";

const elb = (names: string): string[] => words(names).map((name) => `elasticloadbalancing:${name}`);
const ec2 = (names: string): string[] => words(names).map((name) => `ec2:${name}`);
const where = (statement: object, StringEquals: object): object => ({ ...statement, Condition: { StringEquals } });

const CREATIONS = "CreateLoadBalancer CreateListener CreateTargetGroup";

/** It can change only what has the cluster's tag, and tag only what it creates. The API's balancer has no such tag. */
export function loadBalancerPolicy({ partition }: Location, clusterId: string, vpcId: string): string {
  const tag = `kubernetes.io/cluster/${clusterId}`;
  const reads = [
    ...ec2(`DescribeAccountAttributes DescribeAddresses DescribeInternetGateways DescribeNetworkInterfaces
      DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeVpcs GetSecurityGroupsForVpc`),
    ...elb("Describe*"),
  ];
  const changes = [
    ...ec2("AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress DeleteSecurityGroup"),
    ...elb(`AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets ConfigureHealthCheck CreateListener
      CreateLoadBalancerListeners CreateLoadBalancerPolicy DeleteListener DeleteLoadBalancer DeleteLoadBalancerListeners
      DeleteTargetGroup DeregisterInstancesFromLoadBalancer DeregisterTargets DetachLoadBalancerFromSubnets
      ModifyListener ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes
      RegisterInstancesWithLoadBalancer RegisterTargets SetLoadBalancerPoliciesForBackendServer
      SetLoadBalancerPoliciesOfListener SetSecurityGroups`),
  ];
  const groups = `arn:${partition}:ec2:*:*:security-group/*`;
  const isNewAndOurs = { [`aws:RequestTag/${tag}`]: "owned" };
  return policy(
    allow(reads, ["*"]),
    where(allow(changes, ["*"]), { [`aws:ResourceTag/${tag}`]: "owned" }),
    where(allow(elb("CreateLoadBalancer CreateTargetGroup"), ["*"]), isNewAndOurs),
    where(allow(elb("AddTags"), ["*"]), { "elasticloadbalancing:CreateAction": words(CREATIONS) }),
    allow(ec2("CreateSecurityGroup"), [`arn:${partition}:ec2:*:*:vpc/${vpcId}`]),
    where(allow(ec2("CreateSecurityGroup"), [groups]), isNewAndOurs),
    where(allow(ec2("CreateTags"), [groups]), { "ec2:CreateAction": "CreateSecurityGroup" }),
  );
}
