import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import execa from "execa";
import { prepareCloudImage } from "../cloud/images";
import { Stack, StackOptions } from "../engine";
import { Fabric, Machine, MachineImage, prepareCniPlugins, serveDownloads } from "../nodes";
import { installDebian, Progress } from "../tools";
import { bootUrl, serveBootFiles } from "./boot-server";

/** An entry of a cluster's `machines`. */
export interface MachineArguments {
  mac: string;
  address: string;
  installDisk: string;
  hostKey: string;
}

const subnet = "10.20.0.";
const hostKeyFile = "/etc/ssh/ssh_host_ed25519_key";
/** Stand-ins for the parts of Flatcar that only a machine off AWS uses. */
const flatcarParts = path.join(__dirname, "root");

/** Bare-metal machines on one subnet, a web server for their boot files, and a Pulumi that can reach them. */
export class Rack {
  /** An address of the subnet that no machine has. */
  readonly virtualIp = `${subnet}5`;
  /** The JSON file that is served at `bootUrl`. A program writes its cluster's `bootFiles` here. */
  readonly bootFilesPath: string;
  readonly machines = new Map<string, Machine>();
  private lastHost = 10;
  /** Not in the sandbox: the path of a socket may be 107 bytes at most. */
  private readonly socketFolder = mkdtempSync(path.join(tmpdir(), "rack-"));

  private constructor(
    readonly fabric: Fabric,
    private readonly image: MachineImage,
  ) {
    this.bootFilesPath = path.join(fabric.sandbox.folder, "boot-files.json");
  }

  static async start(progress?: Progress, kubernetesVersions?: string[]): Promise<Rack> {
    await installDebian(["openssh-client"], progress);
    // The same as the cloud's, so that one cached image serves both.
    const image = await prepareCloudImage(kubernetesVersions, progress);
    const rack = new Rack(await Fabric.start(progress), image);
    try {
      await serveDownloads(rack.fabric, [await prepareCniPlugins()]);
      await serveBootFiles(rack.fabric, rack.bootFilesPath);
    } catch (error) {
      await rack.stop();
      throw error;
    }
    return rack;
  }

  /**
   * Adds a machine as the installer leaves it, and powers it on. It knows neither its name nor its role: Ignition
   * gets `userData`, by default the address of the machine's public config.
   */
  async add(name: string, userData = publicConfigOf(name, bootUrl)): Promise<MachineArguments> {
    const host = ++this.lastHost;
    const mac = `52:54:00:20:00:${host.toString(16).padStart(2, "0")}`;
    const options = { name, hostname: "localhost", address: `${subnet}${host}/24`, mac, image: this.image, userData };
    const machine = await Machine.create(this.fabric, options);
    this.machines.set(name, machine);
    for (const file of readdirSync(flatcarParts, { recursive: true, encoding: "utf8" })) {
      const source = path.join(flatcarParts, file);
      const stats = statSync(source);
      if (stats.isFile()) machine.writeFile(file, readFileSync(source), stats.mode & 0o755);
    }
    const { privateKey, publicKey } = await this.newSshKey();
    machine.writeFile(hostKeyFile, privateKey, 0o600);
    machine.powerOn();
    return { mac, address: machine.ip, installDisk: `/dev/disk/by-id/lab-${name}`, hostKey: publicKey };
  }

  /** Answers DHCP with an address and one boot file, the same for every machine. */
  async serveNetworkBoot(bootFileUrl: string): Promise<void> {
    await this.fabric.gatewayFor(`${subnet}0/24`);
    const options = [
      ...["--no-daemon", "--conf-file=/dev/null", "--port=0", "--leasefile-ro", "--no-ping", "--bind-interfaces"],
      ...[`--interface=${this.fabric.bridge}`, `--dhcp-range=${subnet}200,${subnet}250`, `--dhcp-boot=${bootFileUrl}`],
    ];
    const dhcp = this.fabric.run(["dnsmasq", ...options], { reject: false });
    const [firstLine] = (await once(createInterface(dhcp.stderr!), "line")) as [string];
    if (!firstLine.includes("started")) throw new Error(`dnsmasq did not start: ${firstLine}`);
  }

  async newSshKey(): Promise<{ privateKey: string; publicKey: string }> {
    const file = path.join(mkdtempSync(path.join(this.fabric.sandbox.folder, "key-")), "key");
    await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", file]);
    return { privateKey: readFileSync(file, "utf8"), publicKey: readFileSync(`${file}.pub`, "utf8").trim() };
  }

  /** A stack whose commands run on the rack's network. No AWS is there: the endpoint is a closed port. */
  createStack(options: Omit<StackOptions, "aws">, s3Endpoint = "http://127.0.0.1:9"): Promise<Stack> {
    const socketPath = path.join(this.socketFolder, "socket");
    const address = { endpoint: s3Endpoint, socketPath, networkNamespace: this.fabric.namespace, region: "us-east-1" };
    return Stack.create({ ...options, aws: { address } });
  }

  async stop(): Promise<void> {
    await Promise.all([...this.machines.values()].map((machine) => machine.cutPower()));
    await this.fabric.stop();
    rmSync(this.socketFolder, { recursive: true, force: true });
  }
}

/** User data that names a machine's config among the boot files at `folderUrl`. */
export function publicConfigOf(name: string, folderUrl: string): string {
  const source = `${folderUrl}/ignition/${name}.ign`;
  return JSON.stringify({ ignition: { version: "3.3.0", config: { replace: { source } } } });
}
