import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Stack } from "../../../lab/engine";
import { Rack } from "../../../lab/metal";
import { repositoryRoot, whyNoNodes } from "../../../lab/tools";

/** A rack, shared by the tests of one `describe`. Its logs stay in `.lab/metal/<name>/`. */
export class TestRack {
  rack: Rack;
  readonly folder: string;

  /** Call it inside a `describe`: it adds the hooks that start and remove the rack. */
  constructor(name: string, kubernetesVersions?: string[]) {
    this.folder = path.join(repositoryRoot, ".lab/metal", name);
    const saveLogs = () => this.saveLogs();
    before("start the rack", async () => {
      assert.equal(await whyNoNodes(), undefined);
      rmSync(this.folder, { recursive: true, force: true });
      mkdirSync(this.folder, { recursive: true });
      this.rack = await Rack.start(this.log, kubernetesVersions);
    });
    afterEach(async function () {
      if (this.currentTest.state === "failed") await saveLogs();
    });
    after("remove the rack", () => saveLogs().finally(() => this.rack?.stop()));
  }

  readonly log = (line: string) =>
    appendFileSync(path.join(this.folder, "lab.log"), `${new Date().toISOString().slice(11, 19)} ${line}\n`);

  machine(name: string) {
    return this.rack.machines.get(name);
  }

  createStack(program: string, s3Endpoint?: string): Promise<Stack> {
    const project = path.join(__dirname, "../programs", program);
    return this.rack.createStack({ folder: this.folder, project, onLine: this.log }, s3Endpoint);
  }

  private async saveLogs(): Promise<void> {
    for (const machine of this.rack?.machines.values() ?? []) {
      if (!machine.isOn) continue;
      const journal = await machine.journal().catch(() => "");
      const pods = await machine.exec(["sh", "-c", "tail -n 100 /var/log/pods/*/*/*.log"]).catch(() => "");
      writeFileSync(path.join(this.folder, `${machine.name}.log`), [machine.console(), journal, pods].join("\n"));
    }
  }
}
