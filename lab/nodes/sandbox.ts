import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { cachePath, withLock } from "../tools";
import { firstHostId, script, systemPath } from "./paths";
import { waitFor } from "./wait";

/** A cgroup: a set of processes that can be ended all at once. */
export class ProcessGroup {
  constructor(readonly cgroup: string) {
    mkdirSync(cgroup, { recursive: true });
  }

  /** Lets a machine's systemd make cgroups below this one. */
  delegate(): void {
    for (const file of ["", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"]) {
      chownSync(path.join(this.cgroup, file), firstHostId, firstHostId);
    }
  }

  /** The process gets a session of its own, so that Ctrl-C reaches only the lab's owner. */
  spawn(command: string[], options: execa.Options = {}): execa.ExecaChildProcess {
    const env = { PATH: systemPath, ...options.env };
    return execa(script("in-cgroup"), [this.cgroup, ...command], { detached: true, extendEnv: false, ...options, env });
  }

  async remove(): Promise<void> {
    await waitFor(`the processes in ${this.cgroup} to end`, { seconds: 120, intervalSeconds: 0.05 }, async () => {
      if (!existsSync(this.cgroup)) return true;
      writeFileSync(path.join(this.cgroup, "cgroup.kill"), "1");
      return execa("find", [this.cgroup, "-depth", "-type", "d", "-delete"]);
    });
  }
}

/** One lab's cgroup and folder. A keeper process removes both when this process ends, even by SIGKILL. */
export class Sandbox {
  private constructor(
    readonly cgroup: string,
    readonly folder: string,
    private readonly keeper: execa.ExecaChildProcess,
  ) {}

  static async create(): Promise<Sandbox> {
    const name = `lokomotive-lab-${randomBytes(4).toString("hex")}`;
    const cgroup = path.join(await ownCgroup(), name);
    // In the cache, because disks are hard-linked to the images there.
    const folder = cachePath("running", name);
    return withLock("sandboxes", async () => {
      await removeAbandoned(path.dirname(folder));
      const keeper = execa(script("keeper"), [cgroup, folder], { detached: true, cwd: "/" });
      await Promise.race([once(keeper.stdout!, "data"), keeper]);
      return new Sandbox(cgroup, folder, keeper);
    });
  }

  processGroup(name: string): ProcessGroup {
    return new ProcessGroup(path.join(this.cgroup, name));
  }

  async remove(): Promise<void> {
    this.keeper.stdin!.end();
    await this.keeper;
  }
}

async function ownCgroup(): Promise<string> {
  const { stdout } = await execa("findmnt", ["--first-only", "--noheadings", "--types=cgroup2", "--output=TARGET"]);
  const own = /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "/";
  return path.join(stdout, own);
}

/** Clears up after labs whose keeper was killed too. A keeper that finds the lab alive leaves it alone. */
async function removeAbandoned(parent: string): Promise<void> {
  mkdirSync(parent, { recursive: true });
  for (const name of readdirSync(parent)) {
    const folder = path.join(parent, name);
    const record = await execa("cat", [path.join(folder, "cgroup")], { reject: false });
    if (record.stdout) await execa(script("keeper"), [record.stdout, folder], { stdin: "ignore", reject: false });
  }
}
