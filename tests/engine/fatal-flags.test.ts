import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { PROGRAMS } from "../../components/bootkube/fatal-flags";
import { FOLDERS } from "../../components/versions";
import { labKubernetesVersion, repositoryRoot } from "../../lab/tools";
import { readFlags } from "../../scripts/read-flags";
import { FATAL_FLAGS, FLAG_FILE } from "../unit/support/fatal-flags";
import { MockStack } from "../unit/support/mock-stack";
import { RenderedControlPlane } from "./support/rendered-control-plane";

describe("the flags that a preview refuses", () => {
  let plane: RenderedControlPlane;
  let files: Record<string, string>;

  before(async () => {
    plane = await RenderedControlPlane.create(labKubernetesVersion);
    files = (await new MockStack().up({ kubernetesVersion: labKubernetesVersion, aws: {} })).files("controller-0");
    plane.install(files);
    await plane.startEtcd();
  });
  after(() => plane?.host.stop());

  it("are judged by lists that the real programs give", async () => {
    assert.deepEqual(
      JSON.parse(readFileSync(path.join(repositoryRoot, "assets/flags.json"), "utf8")),
      await readFlags(),
    );
  });

  /** Whether it exits, or still runs after ten seconds. */
  async function start(component: string, flags: object, file = "") {
    plane.install({ ...files, [FLAG_FILE]: file });
    const [{ command }] = YAML.parse(files[`${FOLDERS.staticPods}/${PROGRAMS[component]}.yaml`]).spec.containers;
    const added = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    return plane.run([
      "sh",
      "-c",
      'timeout --signal=KILL --foreground 10 "$@" >/dev/null 2>&1; [ $? = 137 ] && echo runs || echo exits',
      "-",
      ...command,
      ...added,
    ]);
  }

  it("are not those of the cluster itself, with which each program runs", async () => {
    const components = ["apiServer", "controllerManager", "scheduler"];
    assert.deepEqual(await Promise.all(components.map((component) => start(component, {}))), ["runs", "runs", "runs"]);
  });

  for (const [component, flags, file, message] of FATAL_FLAGS) {
    it(`stop the real ${PROGRAMS[component]}: ${message.source}`, async () => {
      assert.equal(await start(component, flags, file), "exits");
    });
  }
});
