// Reads back what `pulumi up` left in local AWS.
import { paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { LocalAws } from "./local-aws";

/** An instance, with what it would boot from. */
export interface LaunchedNode {
  /** `controller-0`, or the name of its pool. */
  name: string;
  isController: boolean;
  instanceId: string;
  instanceType: string;
  zone: string;
  address: string;
  profileArn: string;
  userData: Buffer;
  /** The `s3://` URL that the user data points to. */
  configUrl: string;
}

/** Every instance that has not been terminated, controllers first. */
export async function listNodes(aws: LocalAws): Promise<LaunchedNode[]> {
  const { Reservations = [] } = await aws.ec2.describeInstances({});
  const nodes: LaunchedNode[] = [];
  for (const instance of Reservations.flatMap(({ Instances = [] }) => Instances)) {
    if (instance.State?.Name === "terminated") continue;
    const userData = await aws.userDataOf(instance.InstanceId!);
    const configUrl: string = JSON.parse(userData.toString()).ignition.config.replace.source;
    const [, kind, name] = /\/(controllers|pools)\/([^/]+)/.exec(configUrl)!;
    nodes.push({
      name,
      isController: kind === "controllers",
      instanceId: instance.InstanceId!,
      instanceType: instance.InstanceType!,
      zone: instance.Placement!.AvailabilityZone!,
      address: instance.PrivateIpAddress!,
      profileArn: instance.IamInstanceProfile!.Arn!,
      userData,
      configUrl,
    });
  }
  return nodes.sort((a, b) => Number(b.isController) - Number(a.isController) || a.name.localeCompare(b.name));
}

export function splitUrl(url: string): { Bucket: string; Key: string } {
  const { hostname, pathname } = new URL(url);
  return { Bucket: hostname, Key: decodeURIComponent(pathname.slice(1)) };
}

export async function readObject(aws: LocalAws, url: string): Promise<Buffer> {
  const { Body } = await aws.s3.getObject(splitUrl(url));
  return Buffer.from(await Body!.transformToByteArray());
}

/** Every object of a bucket, by key. */
export async function readBucket(aws: LocalAws, bucket: string): Promise<Map<string, Buffer>> {
  const objects = new Map<string, Buffer>();
  for await (const { Contents = [] } of paginateListObjectsV2({ client: aws.s3 }, { Bucket: bucket })) {
    for (const { Key } of Contents) objects.set(Key!, await readObject(aws, `s3://${bucket}/${Key}`));
  }
  return objects;
}

/** The id of everything that exists, by kind. An empty account has a default VPC, so compare two of these. */
export async function inventory({ autoScaling, ec2, elb, iam, kms, s3 }: LocalAws): Promise<Record<string, string[]>> {
  const ids = <T>(items: T[] | undefined, key: keyof T): string[] => (items ?? []).map((item) => `${item[key]}`).sort();
  const instances = (await ec2.describeInstances({})).Reservations?.flatMap(({ Instances = [] }) => Instances);
  const liveInstances = instances?.filter(({ State }) => State?.Name !== "terminated");
  const gateways = (await ec2.describeNatGateways({})).NatGateways?.filter(({ State }) => State !== "deleted");
  const endpoints = (await ec2.describeVpcEndpoints({})).VpcEndpoints?.filter(({ State }) => `${State}` !== "deleted");
  // AWS makes a key of its own when a service first needs one.
  const { Aliases = [] } = await kms.listAliases({});
  const keysOfAws = Aliases.filter(({ AliasName }) => AliasName?.startsWith("alias/aws/")).map((a) => a.TargetKeyId);
  const keyIds = ids((await kms.listKeys({})).Keys, "KeyId").filter((id) => !keysOfAws.includes(id));
  const keys = await Promise.all(keyIds.map(async (KeyId) => (await kms.describeKey({ KeyId })).KeyMetadata!));
  // A key cannot be deleted at once.
  const liveKeys = keys.filter(({ KeyState }) => KeyState !== "PendingDeletion");
  return {
    vpcs: ids((await ec2.describeVpcs({})).Vpcs, "VpcId"),
    subnets: ids((await ec2.describeSubnets({})).Subnets, "SubnetId"),
    routeTables: ids((await ec2.describeRouteTables({})).RouteTables, "RouteTableId"),
    internetGateways: ids((await ec2.describeInternetGateways({})).InternetGateways, "InternetGatewayId"),
    natGateways: ids(gateways, "NatGatewayId"),
    addresses: ids((await ec2.describeAddresses({})).Addresses, "AllocationId"),
    vpcEndpoints: ids(endpoints, "VpcEndpointId"),
    securityGroups: ids((await ec2.describeSecurityGroups({})).SecurityGroups, "GroupId"),
    networkInterfaces: ids((await ec2.describeNetworkInterfaces({})).NetworkInterfaces, "NetworkInterfaceId"),
    instances: ids(liveInstances, "InstanceId"),
    volumes: ids((await ec2.describeVolumes({})).Volumes, "VolumeId"),
    launchTemplates: ids((await ec2.describeLaunchTemplates({})).LaunchTemplates, "LaunchTemplateId"),
    groups: ids((await autoScaling.describeAutoScalingGroups({})).AutoScalingGroups, "AutoScalingGroupName"),
    loadBalancers: ids((await elb.describeLoadBalancers({})).LoadBalancers, "LoadBalancerArn"),
    targetGroups: ids((await elb.describeTargetGroups({})).TargetGroups, "TargetGroupArn"),
    roles: ids((await iam.listRoles({})).Roles, "RoleName"),
    instanceProfiles: ids((await iam.listInstanceProfiles({})).InstanceProfiles, "InstanceProfileName"),
    openIdProviders: ids((await iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList, "Arn"),
    keys: ids(liveKeys, "KeyId"),
    buckets: ids((await s3.listBuckets({})).Buckets, "Name"),
  };
}
