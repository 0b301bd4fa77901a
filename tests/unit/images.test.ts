import assert from "node:assert/strict";
import { MockStack } from "./support/mock-stack";

const ARGS = { kubernetesVersion: "1.36.2", aws: {}, workerPools: { general: { count: 1 } }, tags: { team: "a" } };
const COPYING = { ...ARGS, os: { copyImage: true } };
const release = (id, creationDate = new Date().toISOString()) => ({
  answers: { getAmi: () => ({ id, name: "Flatcar-stable-1", rootDeviceName: "/dev/xvda", creationDate }) },
});
const WITHDRAWN = {
  answers: {
    getAmi() {
      throw Object.assign(new Error(), { details: "Your query returned no results" });
    },
  },
};

describe("Flatcar's image", () => {
  it("changes nothing when it is withdrawn, and the warning names the way out", async () => {
    const stack = new MockStack();
    const first = await stack.up(ARGS, release("ami-1"));
    const later = await stack.up(ARGS, WITHDRAWN);
    assert.deepEqual(later.changedSince(first), []);
    assert.deepEqual(
      later.warnings.sort(),
      ["controllers", "workerPools.general"].map(
        (path) => `${path}: the image ami-1 is gone, so no new machine can start. To mend that, raise ${path}.revision`,
      ),
    );
  });

  describe("with os.copyImage", () => {
    const stack = new MockStack();
    let first;
    before(async () => (first = await stack.up(COPYING, release("ami-1", "2020-01-01T00:00:00Z"))));

    it("is copied, and machines start from the copy", () => {
      const copies = ["prod", "prod/general"].map((name) => first.one("AmiCopy", `${name}/image-copy`));
      for (const { inputs } of copies) {
        assert.deepEqual([inputs.sourceAmiId, inputs.sourceAmiRegion, inputs.tags.team], ["ami-1", "us-east-1", "a"]);
      }
      assert.notEqual(copies[0].inputs.name, copies[1].inputs.name);
      assert.deepEqual(
        [
          first.one("Instance", "prod/controller-0").inputs.ami,
          first.one("LaunchTemplate", "prod/general").inputs.imageId,
        ],
        copies.map(({ outputs }) => outputs.id),
      );
    });

    it("neither warns nor changes as the original ages, is withdrawn or has a successor", async () => {
      assert.deepEqual(first.warnings, []);
      for (const world of [WITHDRAWN, release("ami-2")]) {
        const later = await stack.fork().up(COPYING, world);
        assert.deepEqual([later.changedSince(first), later.warnings], [[], []]);
      }
    });

    it("is copied anew for a new os.version", async () => {
      const later = await stack.fork().up({ ...ARGS, os: { copyImage: true, version: "4593.2.5" } }, release("ami-2"));
      assert.equal(later.one("AmiCopy", "prod/image-copy").inputs.sourceAmiId, "ami-2");
    });
  });
});
