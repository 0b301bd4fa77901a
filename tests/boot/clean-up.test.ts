import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import execa from "execa";
import { Fabric, waitFor } from "../../lab/nodes";

/** Reads something about a process, which may end at any moment. */
function about<T>(read: () => T): T[] {
  try {
    return [read()];
  } catch {
    return [];
  }
}

const allProcesses = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name));
const namespacesOf = (pid: string) =>
  ["net", "mnt", "pid", "user"].flatMap((kind) => about(() => readlinkSync(`/proc/${pid}/ns/${kind}`)));
const childrenOf = (pid: string): string[] =>
  about(() => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []).flat();
const descendantsOf = (pid: string): string[] => childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);

describe("the lab leaves no process, mount, namespace, cgroup or disk behind", () => {
  const endings = {
    "when it is stopped": (owner) => owner.stdin.write("stop\n"),
    "when its owner throws": (owner) => owner.stdin.write("throw\n"),
    "after Ctrl-C": (owner) => process.kill(-owner.pid, "SIGINT"),
    "when its owner is killed": (owner) => owner.kill("SIGKILL"),
    "once the next lab starts, if its keeper was killed too": async (owner) => {
      const isKeeper = (pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("keeper.sh");
      const [keeper] = childrenOf(String(owner.pid)).filter((pid) => about(() => isKeeper(pid))[0]);
      process.kill(-Number(keeper), "SIGKILL");
      owner.kill("SIGKILL");
      await owner;
      await (await Fabric.start()).stop();
    },
  };

  for (const [title, end] of Object.entries(endings)) {
    it(title, async () => {
      const mounts = readFileSync("/proc/self/mountinfo", "utf8");
      const folder = mkdtempSync(path.join(tmpdir(), "lab-owner-"));
      const program = ["--require=tsx/cjs", path.join(__dirname, "support/lab-owner.ts"), folder];
      const owner = execa(process.execPath, program, { detached: true, reject: false, env: { TMPDIR: folder } });
      try {
        const failed = owner.then(({ stderr }) => [JSON.stringify({ failure: stderr })]);
        const lab = JSON.parse((await Promise.race([once(createInterface(owner.stdout), "line"), failed]))[0]);
        assert.equal(lab.failure, undefined);
        const processes = descendantsOf(String(owner.pid));
        const names = processes.flatMap((pid) => about(() => readFileSync(`/proc/${pid}/comm`, "utf8").trim()));
        for (const name of ["systemd", "dockerd", "etcd", "dnsmasq"]) assert.ok(names.includes(name), name);
        const namespaces = new Set(processes.flatMap(namespacesOf));
        for (const own of namespacesOf("self")) namespaces.delete(own);
        assert.ok(namespaces.size >= 5 && existsSync(lab.cgroup) && existsSync(lab.folder));

        await end(owner);
        await owner;
        await waitFor("the lab to be gone", { seconds: 60 }, () => {
          // A zombie has no namespaces, and is only waiting for the host's first process.
          const isAlive = (pid) => namespacesOf(pid).length === 4;
          assert.deepEqual(processes.filter(isAlive), []);
          const inLab = (pid) => namespacesOf(pid).some((namespace) => namespaces.has(namespace));
          assert.deepEqual(allProcesses().filter(inLab), []);
          assert.deepEqual([lab.cgroup, lab.folder].filter(existsSync), []);
          return true;
        });
        assert.equal(readFileSync("/proc/self/mountinfo", "utf8"), mounts);
      } finally {
        owner.kill("SIGKILL");
        rmSync(folder, { recursive: true });
      }
    });
  }
});
