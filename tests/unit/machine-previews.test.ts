import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { sha256, sha512 } from "../../components/text";
import { TEN_LINES, tenLineStack } from "./support/mock-stack";
import { butane, fileSnippet, sshKey } from "./support/samples";

const differing = (a, b) => Object.keys({ ...a, ...b }).filter((key) => !isDeepStrictEqual(a[key], b[key]));

describe("what a preview says of machines", () => {
  let stack, first;
  before(async () => ({ stack, update: first } = await tenLineStack()));

  /** As Pulumi's diff shows it: each effect, with the files that cause it. */
  async function shown(edit, kind = "Machine", name = "prod/controller-0") {
    const update = await stack.fork().up({ ...TEN_LINES, ...edit });
    const [old, next] = [first, update].map((each) => each.one(kind, name).inputs);
    const causes = (effect) => (typeof next[effect] === "object" ? differing(old[effect], next[effect]) : []);
    return Object.fromEntries(differing(old, next).map((effect) => [effect, causes(effect)]));
  }
  const controllers = (edit) => ({ controllers: { count: 3, ...edit } });

  const cases = {
    "a kubelet setting": [
      { kubelet: { config: { maxPods: 50 } } },
      { "restarts kubelet": ["/etc/kubernetes/kubelet.env", "/var/lib/kubelet/config.yaml"] },
    ],
    "a scheduler flag": [
      { scheduler: { extraArgs: { v: "2" } } },
      { "restarts kube-scheduler": ["/etc/kubernetes/manifests/kube-scheduler.yaml"] },
    ],
    "a snippet's file and unit": [
      {
        snippets: [
          fileSnippet("/etc/a", "b"),
          butane({ systemd: { units: [{ name: "a.service", contents: "[Service]\nExecStart=/bin/true\n" }] } }),
        ],
      },
      {
        "writes files": ["/etc/a", "/etc/lokomotive/user-units"],
        "restarts other units": ["a.service: /etc/systemd/system/a.service"],
      },
    ],
    "an instance type": [controllers({ instanceType: "m7i.large" }), { "restarts as": [] }],
    "another controller's revision": [controllers({ instanceRevisions: { "controller-1": 1 } }), {}],
  };
  for (const [name, [edit, effects]] of Object.entries(cases)) {
    it(`for ${name}: ${Object.keys(effects).join(", ") || "nothing"}`, async () => {
      assert.deepEqual(await shown(edit), effects);
    });
  }

  it("an SSH key replaces a controller, and is among a pool's changes", async () => {
    assert.ok("is replaced" in (await shown({ sshKeys: [sshKey()] })));
    assert.deepEqual(await shown({ sshKeys: [sshKey()] }, "Workers", "prod/general"), {
      "are replaced": [],
      files: ["the user core"],
    });
  });

  it("stays readable with a secret snippet, and gives no way to test a guess at it", async () => {
    const update = await stack.fork().up({ ...TEN_LINES, snippets: [pulumi.secret(fileSnippet("/etc/pin", "1234"))] });
    const machine = update.one("Machine", "prod/controller-0");
    const digest = machine.inputs["writes files"]["/etc/pin"];
    assert.deepEqual([machine.secrets, update.one("Workers", "prod/general").secrets], [[], []]);
    assert.match(digest, /^[0-9a-f]{8}$/);
    assert.ok(![sha256("1234"), sha512("1234")].some((hash) => hash.includes(digest)));
    assert.notEqual(update.one("RandomPassword", "prod/digests").outputs.result, undefined);
  });

  it("counts a change as made only after what delivers it", () => {
    assert.ok(
      first.before(first.one("Machine", "prod/controller-1")).includes("BucketObjectv2 prod/controller-1/plan"),
    );
  });
});
