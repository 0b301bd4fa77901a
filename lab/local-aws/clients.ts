import http from "node:http";
import net from "node:net";

/** All that another process needs to use a running local AWS. */
export interface LocalAwsAddress {
  /** On the loopback interface of `networkNamespace`. */
  endpoint: string;
  /** The same API, reachable from every network namespace. */
  socketPath: string;
  networkNamespace?: string;
  region: string;
}

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

/** Local AWS lets this key do anything. It means nothing to the real one. */
export const administrator: Credentials = { accessKeyId: "LABADMINISTRATOR", secretAccessKey: "not-a-secret" };

export interface ClientSettings extends Pick<LocalAwsAddress, "endpoint" | "region"> {
  credentials: Credentials;
  requestHandler: { httpAgent: http.Agent };
  defaultsMode: "standard";
  retryMode: "standard";
  maxAttempts: number;
  useFipsEndpoint: false;
  useDualstackEndpoint: false;
}

// The SDK would print, in every run, that its later releases need a newer Node.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

/** Whatever host a request names, it goes to the socket. */
class SocketAgent extends http.Agent {
  constructor(private readonly socketPath: string) {
    super();
  }

  override createConnection(): net.Socket {
    return net.connect(this.socketPath);
  }
}

/** Settings that leave the SDK nothing to take from the user's environment or files. */
export function clientSettings(address: LocalAwsAddress, credentials: Credentials = administrator): ClientSettings {
  return {
    endpoint: address.endpoint,
    region: address.region,
    // The SDK writes into the object that it is given.
    credentials: { ...credentials },
    requestHandler: { httpAgent: new SocketAgent(address.socketPath) },
    defaultsMode: "standard",
    retryMode: "standard",
    maxAttempts: 1,
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
  };
}

export const s3Settings = {
  forcePathStyle: true,
  requestChecksumCalculation: "WHEN_REQUIRED",
  responseChecksumValidation: "WHEN_REQUIRED",
} as const;
