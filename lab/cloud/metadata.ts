import { randomUUID } from "node:crypto";
import { IncomingMessage, ServerResponse } from "node:http";
import { LocalAws, RoleCredentials } from "../local-aws";
import { Instance, ipOf } from "./state";

export const metadataHost = "metadata.lab.test";

/** EC2's metadata service, version 2 only. */
export class MetadataService {
  /** The ids of the instances that have been given a Spot interruption notice. */
  readonly interrupted = new Set<string>();
  private readonly tokenPrefix = randomUUID();
  private readonly credentials = new Map<string, RoleCredentials>();

  constructor(private readonly aws: LocalAws) {}

  async answer(instance: Instance, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const token = `${this.tokenPrefix}-${instance.id}`;
    if (request.url === "/latest/api/token") {
      const isValid = request.method === "PUT" && request.headers["x-aws-ec2-metadata-token-ttl-seconds"];
      response.writeHead(isValid ? 200 : 400).end(isValid ? token : undefined);
    } else if (request.headers["x-aws-ec2-metadata-token"] !== token) {
      response.writeHead(401).end();
    } else {
      const value = (await this.documents(instance)).get(request.url!.replace("/latest/meta-data/", ""));
      response.writeHead(value ? 200 : 404).end(value);
    }
  }

  /** Undefined if the instance has no profile, or its profile no role. */
  async credentialsOf({ id, profile }: Instance): Promise<RoleCredentials | undefined> {
    if (profile && !this.credentials.has(id)) {
      const credentials = await this.aws.credentialsOfProfile(profile, id).catch(() => undefined);
      if (credentials) this.credentials.set(id, credentials);
    }
    return this.credentials.get(id);
  }

  private async documents(instance: Instance): Promise<Map<string, string | null | undefined>> {
    const role = await this.credentialsOf(instance);
    const credentials = role && {
      Code: "Success",
      AccessKeyId: role.accessKeyId,
      SecretAccessKey: role.secretAccessKey,
      Token: role.sessionToken,
      Expiration: role.expiration,
    };
    const notice = { action: "terminate", time: new Date(Date.now() + 120_000) };
    return new Map([
      ["instance-id", instance.id],
      ["instance-type", instance.type],
      ["local-ipv4", ipOf(instance)],
      ["placement/availability-zone", instance.zone],
      ["placement/region", this.aws.region],
      ["autoscaling/target-lifecycle-state", instance.targetLifecycleState],
      ["spot/instance-action", this.interrupted.has(instance.id) ? JSON.stringify(notice) : undefined],
      ["iam/security-credentials/", role?.roleName],
      [`iam/security-credentials/${role?.roleName}`, JSON.stringify(credentials)],
    ]);
  }
}
