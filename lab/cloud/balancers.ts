import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import { pipeline } from "node:stream";
import execa from "execa";
import { Fabric } from "../nodes";
import { Balancer, Listener } from "./state";

/** Plays the network load balancers, with one HAProxy. */
export class Balancers {
  /** By DNS name. */
  readonly addresses = new Map<string, string>();
  private readonly folder: string;
  private readonly folderDescriptor: number;
  private readonly entrances: net.Server[] = [];
  private config = "";
  private haproxy?: execa.ExecaChildProcess;

  constructor(private readonly fabric: Fabric) {
    this.folder = path.join(fabric.sandbox.folder, "balancers");
    mkdirSync(this.folder);
    this.folderDescriptor = openSync(this.folder, "r");
  }

  async follow(balancers: Balancer[]): Promise<void> {
    for (const { dnsName } of balancers) {
      if (!this.addresses.has(dnsName)) this.addresses.set(dnsName, await this.fabric.addAddress([dnsName]));
    }
    const config = balancers
      .flatMap(({ dnsName, listeners }) => listeners.map((listener) => this.proxy(dnsName, listener)))
      .join("\n");
    if (config === this.config) return;
    this.config = config;
    // The old process stops listening, and serves its connections to their end.
    this.haproxy?.kill("SIGUSR1");
    this.haproxy = undefined;
    if (!config) return;
    const file = path.join(this.folder, "haproxy.cfg");
    writeFileSync(file, `${defaults}\n${config}\n`);
    await this.fabric.run(["haproxy", "-c", "-f", file]);
    this.haproxy = this.fabric.run(["haproxy", "-db", "-f", file], { reject: false, stdio: "ignore" });
  }

  /** Opens a port on the host's loopback that leads to the listener on `port`, and returns its number. */
  async expose(port: number): Promise<number> {
    const server = net.createServer((client) => {
      const balancer = net.connect(this.socketOf(port));
      pipeline(client, balancer, client, () => undefined);
    });
    this.entrances.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as net.AddressInfo).port;
  }

  close(): void {
    for (const server of this.entrances) server.close();
    closeSync(this.folderDescriptor);
  }

  /** A socket's path must be short, which the folder's own may not be. */
  private socketOf(port: number): string {
    return `/proc/${process.pid}/fd/${this.folderDescriptor}/${port}.sock`;
  }

  private proxy(dnsName: string, { port, targets, healthCheck, endsConnections = true }: Listener): string {
    const address = this.addresses.get(dnsName)!;
    const name = `${address}-${port}`;
    const servers = (options: string): string[] =>
      targets.map(({ address, port }) => `  server ${address}-${port} ${address}:${port} ${options}`);
    const check = [
      `check inter ${healthCheck.intervalSeconds}s`,
      endsConnections ? "on-marked-down shutdown-sessions" : "",
      `rise ${healthCheck.healthyThreshold} fall ${healthCheck.unhealthyThreshold}`,
      healthCheck.port ? `port ${healthCheck.port}` : "",
      // AWS's check speaks no TLS 1.3.
      healthCheck.protocol === "HTTPS" ? "check-ssl verify none ssl-max-ver TLSv1.2" : "",
    ];
    return [
      `frontend ${name}`,
      `  bind ${address}:${port}`,
      `  bind unix@${this.socketOf(port)}`,
      // With no healthy target, AWS tries them all.
      `  use_backend any-${name} if { nbsrv(healthy-${name}) eq 0 }`,
      `  default_backend healthy-${name}`,
      `backend any-${name}`,
      `  source ${address}`,
      ...servers(""),
      `backend healthy-${name}`,
      `  source ${address}`,
      ...(healthCheck.protocol === "TCP" ? [] : [`  option httpchk GET ${healthCheck.path}`]),
      ...servers(check.join(" ")),
    ].join("\n");
  }
}

/** AWS never tries a second target for a connection, and forgets one that is idle for 350 seconds. */
const defaults = `global
  maxconn 2000
  nbthread 1
defaults
  mode tcp
  retries 0
  timeout connect 5s
  timeout client 350s
  timeout server 350s`;
