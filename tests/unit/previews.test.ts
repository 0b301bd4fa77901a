// The summary of a preview, for the commonest edits. To write the files anew: UPDATE=1 npx mocha tests/unit/previews.test.ts
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { clockWarnings } from "../../components/delivery/ssh/reports";
import { machineChange, removalChange } from "../../components/summary/changes";
import { summaryText } from "../../components/summary/text";
import { bareMetal, deploy } from "./metal/support";
import { heartbeats } from "./support/bucket-answers";
import { MockStack } from "./support/mock-stack";
import { fileSnippet, sshKey } from "./support/samples";

function assertGolden(name: string, edit: string, text: string | undefined) {
  const [file, content] = [
    path.join(__dirname, "previews", `${name}.txt`),
    `Edit: ${edit}\n\n${text ?? "(no summary)"}\n`,
  ];
  if (process.env.UPDATE) writeFileSync(file, content);
  assert.equal(content, readFileSync(file, "utf8"));
}

const object = (kind: string, name: string, apiVersion = "v1") =>
  JSON.stringify({ apiVersion, kind, metadata: { name } });
const sysctl = fileSnippet("/etc/sysctl.d/90-maps.conf", "vm.max_map_count = 262144");

describe("the summary of a preview", () => {
  describe("of 3 controllers and pools of 20 and 1 on AWS", () => {
    const workerPools = { general: { count: 20 }, batch: { count: 1 } };
    const extraManifests = [
      object("Namespace", "shop"),
      object("ClusterRoleBinding", "contractor", "rbac.authorization.k8s.io/v1"),
    ];
    const base = {
      kubernetesVersion: "1.36.2",
      aws: {},
      controllers: { count: 3, snippets: [sysctl] },
      workerPools,
      extraManifests,
    };
    const general = (more: object) => ({ workerPools: { ...workerPools, general: { count: 20, ...more } } });
    const controllers = (more: object) => ({ controllers: { ...base.controllers, ...more } });
    const stack = new MockStack();
    let answers;

    before(async () => {
      const { bucket } = await stack.up(base);
      const stored = Object.entries<string>(bucket).filter(([key]) => /^(summaries|updates)\//.test(key));
      const records = Object.fromEntries(stored.map(([key, text]) => [key, JSON.parse(text)]));
      const reports = [0, 1, 2].map((index) => {
        const { hash, instanceType } = records[`summaries/controllers/controller-${index}.json`];
        return { configHash: hash, instanceType };
      });
      answers = heartbeats(3, reports, records);
    });

    const EDITS: Record<string, [string, object]> = {
      nothing: ["none", {}],
      upgrade: ["kubernetesVersion from 1.36.2 to 1.36.6", { kubernetesVersion: "1.36.6" }],
      "scale-up": ["general's count from 20 to 30", general({ count: 30 })],
      "scale-to-zero": ["batch's count from 1 to 0", { workerPools: { ...workerPools, batch: { count: 0 } } }],
      "remove-pool": ["the pool batch is removed", { workerPools: { general: workerPools.general } }],
      label: ["a label on general, with maxUnavailable: 5", general({ labels: { tier: "web" }, maxUnavailable: 5 })],
      kubelet: ["kubelet.config.maxPods, for the whole cluster", { kubelet: { config: { maxPods: 200 } } }],
      "api-server-flag": ["a flag of the API server", { apiServer: { extraArgs: { "event-ttl": "2h" } } }],
      "ssh-key": ["an SSH key is added", { sshKeys: [sshKey()] }],
      "instance-type": ["the controllers' instanceType", controllers({ instanceType: "m7i.large" })],
      manifests: [
        "a ConfigMap takes the place of a Namespace and a binding",
        { extraManifests: [object("ConfigMap", "settings")] },
      ],
      "sysctl-changed": [
        "a sysctl's value, in a snippet",
        controllers({ snippets: [sysctl.replace("262144", "524288")] }),
      ],
      "sysctl-removed": ["that snippet is removed", controllers({ snippets: [] })],
      restore: ["restoreFrom names a survivor", { restoreFrom: "controller:controller-0#1" }],
    };
    for (const [name, [edit, changes]] of Object.entries(EDITS)) {
      it(edit, async () => {
        const { notes, warnings } = await stack.fork().up({ ...base, ...changes }, { preview: true, answers });
        const text = [...notes, ...warnings].find((line) => line.startsWith("What this update does"));
        assertGolden(`aws-${name}`, edit, text);
        assert.equal(warnings.includes(text), text?.includes("    ! ") ?? false);
      });
    }
  });

  describe("of machines that change in place", () => {
    it("a kubelet setting and a Flatcar release, with a worker removed", async () => {
      const recordsOf = async (more: object, stack: MockStack) => {
        const steps = (await deploy(bareMetal(more), stack)).ofType("Command");
        return (name: string) => JSON.parse(steps[`k/${name}/finish`].inputs.stdin);
      };
      const stack = new MockStack();
      const before = await recordsOf({ os: { version: "4593.2.5" } }, stack);
      const after = await recordsOf({ os: { version: "4757.2.4" }, kubelet: { config: { maxPods: 200 } } }, stack);
      const entries = ["c1", "c2", "c3", "w1", "w3"].map((name) => {
        const isController = name.startsWith("c");
        const state = {
          isController,
          osVersion: "4757.2.4",
          report: { configHash: before(name).hash, osVersion: "4593.2.5" },
        };
        const pool = isController ? "controllers" : "workerPools.general";
        return { path: pool, machine: { name, atOnce: 1 }, ...machineChange(before(name), after(name), state) };
      });
      const removed = { path: "workerPools", ...removalChange({ path: "workerPools", names: ["w2"] }) };
      assertGolden("bare-metal", "maxPods and os.version; w2 is removed", summaryText([...entries, removed]));
    });

    it("names a clock that is off", () => {
      assert.match(
        clockWarnings("w1", 1000, 1000_000 + 3 * 3600_000)[0].message,
        /^has a clock 3 hours behind .* Give timeServers/,
      );
      assert.deepEqual([clockWarnings("w1", 1000, 1060_000), clockWarnings("w1", undefined, 0)], [[], []]);
    });
  });
});
