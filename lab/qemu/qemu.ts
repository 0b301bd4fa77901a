import { EventEmitter, once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import execa from "execa";
import { Fabric, waitFor } from "../nodes";
import { installDebian, Progress } from "../tools";

export interface QemuOptions {
  /** Unique within the fabric. */
  name: string;
  mac?: string;
  cpus?: number;
  memoryMegabytes?: number;
  /** What to boot, in QEMU's own arguments: `-kernel`, `-drive`, `-boot n` and so on. */
  args: string[];
  progress?: Progress;
}

interface MonitorReply {
  return?: unknown;
  error?: { desc: string };
}

let linksMade = 0;

/** An emulated PC (never KVM), whose one network card is plugged into the fabric. It ends with the fabric at the latest. */
export class Qemu {
  private readonly replies = new EventEmitter();
  private commandsSent = 0;

  private constructor(
    private readonly child: execa.ExecaChildProcess,
    private readonly consoleFile: string,
  ) {
    createInterface(child.stdout!).on("line", (line) => {
      const { id, ...reply } = JSON.parse(line) as MonitorReply & { id?: string };
      if (id) this.replies.emit(id, reply);
    });
    // A write after QEMU's end fails, and `whileRunning` reports why.
    for (const stream of [child.stdin!, this.channel]) stream.on("error", () => undefined);
  }

  static async start(fabric: Fabric, options: QemuOptions): Promise<Qemu> {
    const { name, mac = "02:02:00:00:00:01", cpus = 2, memoryMegabytes = 1024, args, progress } = options;
    await installDebian(["qemu-system-x86"], progress);
    const folder = path.join(fabric.sandbox.folder, "qemu", name);
    mkdirSync(folder, { recursive: true });
    const link = `qemu${++linksMade}`;
    await fabric.run(["ip", "tuntap", "add", link, "mode", "tap"]);
    await fabric.run(["ip", "link", "set", link, "master", fabric.bridge, "up"]);
    const command = [
      ...["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot", "-qmp", "stdio"],
      // Later models have vector instructions that are slower to emulate than to do without.
      ...["-machine", "pc", "-accel", "tcg,thread=multi", "-cpu", "Westmere"],
      ...["-smp", String(cpus), "-m", String(memoryMegabytes), "-serial", "file:console.log"],
      ...["-netdev", `tap,id=fabric,ifname=${link},script=no,downscript=no`],
      ...["-device", `virtio-net-pci,netdev=fabric,mac=${mac}`, "-device", "virtio-rng-pci"],
      ...["-chardev", "socket,id=channel,fd=3", "-device", "virtio-serial-pci"],
      ...["-device", "virtserialport,chardev=channel,name=channel", ...args],
    ];
    const stdio = ["pipe", "pipe", "pipe", "pipe"] as const;
    const child = fabric.run(command, { stdio, cwd: folder, env: { TMPDIR: folder }, reject: false });
    const qemu = new Qemu(child, path.join(folder, "console.log"));
    await qemu.monitor("qmp_capabilities");
    return qemu;
  }

  /** The host's end of the guest's virtio port named `channel`. */
  get channel(): Duplex {
    return this.child.stdio[3] as Duplex;
  }

  /** All that the guest has written to its first serial port. */
  console(): string {
    return existsSync(this.consoleFile) ? readFileSync(this.consoleFile, "utf8") : "";
  }

  /** Plugs a raw image in as an NVMe disk, which is how EC2 attaches a volume. A serial has at most 20 characters. */
  async attachDisk(file: string, serial: string): Promise<void> {
    await this.monitor("blockdev-add", { "node-name": `disk-${serial}`, driver: "file", filename: file });
    await this.monitor("device_add", { driver: "nvme", id: `nvme-${serial}`, drive: `disk-${serial}`, serial });
  }

  /** Resolves once the guest has let the disk go and its image is closed. */
  async detachDisk(serial: string): Promise<void> {
    await this.monitor("device_del", { id: `nvme-${serial}` });
    await waitFor(`the guest to release the disk ${serial}`, { seconds: 120 }, () =>
      this.monitor("blockdev-del", { "node-name": `disk-${serial}` }),
    );
  }

  /** Runs one command of QEMU's machine protocol, QMP. */
  async monitor(execute: string, args: object = {}): Promise<unknown> {
    const id = `command-${++this.commandsSent}`;
    this.child.stdin!.write(`${JSON.stringify({ id, execute, arguments: args })}\n`);
    const [reply] = (await this.whileRunning(once(this.replies, id))) as [MonitorReply];
    if (reply.error) throw new Error(`QEMU refused ${execute}: ${reply.error.desc}`);
    return reply.return;
  }

  /** Rejects, with QEMU's and the guest's last words, if QEMU ends before `work` does. */
  whileRunning<T>(work: Promise<T>): Promise<T> {
    const ended = this.child.then(({ stderr }) => {
      throw new Error(`QEMU has ended. ${stderr}\n${this.console().slice(-3000)}`);
    });
    return Promise.race([work, ended]);
  }

  /** Resolves when the guest powers off or reboots. */
  async waitForExit(): Promise<void> {
    await this.child;
  }

  async cutPower(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.child;
  }
}
