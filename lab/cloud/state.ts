import { LocalAws } from "../local-aws";

/** What exists in local AWS at one moment. `lab/local-aws/patches/91_cloud_state.py` writes it. */
export interface CloudState {
  instances: Instance[];
  volumes: { id: string; instanceId: string | null }[];
  securityGroups: Record<string, { ingress: Rule[]; egress: Rule[] }>;
  balancers: Balancer[];
}

/** An instance that is not terminated. */
export interface Instance {
  id: string;
  type: string;
  zone: string;
  isRunning: boolean;
  /** How often it has been stopped. */
  stops: number;
  tags: Record<string, string>;
  /** Its private address, with its subnet's prefix length. */
  address: string;
  /** Where its traffic seems to come from outside the VPC. Without one, it has no way there. */
  internetAddress: string | null;
  securityGroups: string[];
  /** In base64. */
  userData: string;
  /** The name of its instance profile. */
  profile: string | null;
  metadataHopLimit: number;
  /** For a group's instance: `InService` or `Terminated`. */
  targetLifecycleState: string | null;
}

export interface Rule {
  /** `-1` is every protocol. */
  protocol: string;
  fromPort: number | null;
  toPort: number | null;
  cidr: string | null;
  securityGroup: string | null;
}

export interface Balancer {
  dnsName: string;
  isInternal: boolean;
  /** An address in its first subnet, for rules that name a range. */
  privateAddress: string;
  securityGroups: string[];
  listeners: Listener[];
}

export interface Listener {
  port: number;
  targets: { address: string; port: number }[];
  /** Whether a target that turns unhealthy loses its open connections. Default: true. */
  endsConnections?: boolean;
  healthCheck: {
    protocol: string;
    path: string | null;
    /** Null for the target's own port. */
    port: number | null;
    intervalSeconds: number;
    healthyThreshold: number;
    unhealthyThreshold: number;
  };
}

export function ipOf(instance: Instance): string {
  return instance.address.split("/")[0];
}

/** Each call also moves Auto Scaling on by a step. */
export async function readState(aws: LocalAws): Promise<CloudState> {
  await aws.control("advance-groups", { region: aws.region });
  return (await aws.control("cloud-state", { region: aws.region })) as CloudState;
}
