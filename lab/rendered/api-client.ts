import { mkdtempSync, writeFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { Fabric } from "../nodes";

interface Kubeconfig {
  clusters: { cluster: Record<string, string> }[];
  users: { user: Record<string, string> }[];
}

/** Calls a controller's API from the fabric, with curl: starting kubectl would take CPU from the machine. */
export class ApiClient {
  private readonly curl: string[];
  private readonly server: string;

  constructor(
    private readonly fabric: Fabric,
    kubeconfig: string,
    ip: string,
  ) {
    const { clusters, users } = YAML.parse(kubeconfig) as Kubeconfig;
    const folder = mkdtempSync(path.join(fabric.sandbox.folder, "api-client-"));
    const file = (option: string, data: string): string[] => {
      writeFileSync(path.join(folder, option), Buffer.from(data, "base64"));
      return [`--${option}`, path.join(folder, option)];
    };
    this.server = clusters[0].cluster.server;
    this.curl = [
      ...["curl", "--silent", "--show-error", "--fail-with-body", "--max-time", "30", "--connect-to", `::${ip}:`],
      ...file("cacert", clusters[0].cluster["certificate-authority-data"]),
      ...file("cert", users[0].user["client-certificate-data"]),
      ...file("key", users[0].user["client-key-data"]),
    ];
  }

  async text(apiPath: string): Promise<string> {
    return (await this.fabric.run([...this.curl, this.server + apiPath])).stdout;
  }

  async get<T>(apiPath: string): Promise<T> {
    return JSON.parse(await this.text(apiPath)) as T;
  }
}
