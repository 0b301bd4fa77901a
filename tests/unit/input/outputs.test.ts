import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { valueAt } from "../../../components/input/shape";
import { decoded } from "../metal/support";
import { MockStack, type Update } from "../support/mock-stack";
import { changed, componentArguments, matches, placesOf } from "./argument-paths";
import { type Sample, samples } from "./output-samples";

const inputsOf = (type): string[][] =>
  placesOf(type).flatMap(({ path, takesOutput }) => (takesOutput ? [[type, ...path]] : []));
const isWithin = (inner, outer) => inner.length > outer.length && outer.every((key, index) => inner[index] === key);

/** A list and its entries may both be Inputs. One run wraps the lists, and another the entries. */
const LEVELS = {
  whole: (all) => all.filter((keys) => !all.some((other) => isWithin(keys, other))),
  "entry by entry": (all) => all.filter((keys) => !all.some((other) => isWithin(other, keys))),
};

/** Off AWS, a machine fetches these with no credentials. */
const SERVED = /^LokomotiveClusterArgs\.(sshKeys|.*\.labels|\w+Metal\.assetStore\.url)/;

/** It is in a bucket's name, which comes back as an output. Unlike the engine, mocks do not keep that secret. */
const ECHOED = /\.clusterId in Bucket/;

/** An attachment is named after its ARN, and so is made only once that is known. */
const idsOf = ({ resources }: Update) =>
  resources.flatMap(({ custom, id }) => (custom && !/Attachment .*\/[0-9a-f]{16}$/.test(id) ? id : [])).sort();

/** Each argument whose value can be read in an input that is not secret, and the first such input. */
function readable({ resources }: Update, args, places): string[] {
  const open = resources.flatMap(({ id, inputs, secrets }) =>
    Object.entries(inputs).flatMap(([name, value]) => {
      const text = JSON.stringify(value) + (name === "userData" ? Buffer.from(value, "base64").toString() : "");
      return secrets.includes(name) ? [] : { input: `${id}.${name}`, text: decoded(text) };
    }),
  );
  return places.flatMap((keys) => {
    const value = valueAt(args, keys);
    if (typeof value !== "string") return [];
    const telltale = /text-of-\w+/.exec(value)?.[0] ?? JSON.stringify(value).slice(1, -1);
    const found = open.find(({ text }) => text.includes(telltale));
    return found ? `${keys.join(".")} in ${found.input}` : [];
  });
}

describe("every Input of the public types", () => {
  let all: Record<string, Sample>;
  before(async () => (all = await samples()));

  it("has a value in output-samples.ts", () => {
    // What a pool takes by itself is read by the cluster's own schema.
    const asInCluster = /^\w+(Pool|Assets)Args (join )?(settings|controllers|machines) (?!\*$)/;
    const missing = [...componentArguments(), "ServiceAccountRoleArgs"]
      .flatMap(inputsOf)
      .filter((path) => !asInCluster.test(path.join(" ")))
      .filter((path) => Object.values(all).every(({ args }) => matches(args, path).length === 0));
    assert.deepEqual(
      missing.map((path) => path.join(".")),
      [],
    );
  });

  for (const name of ["aws", "bareMetal", "equinixMetal", "parts"]) {
    describe(name, () => {
      const stack = new MockStack();
      let plain, sample, places;

      function run(on, chosen, wrap, options = {}) {
        const args = () => chosen.reduce((sofar, keys) => changed(sofar, keys, wrap), sample.args);
        return on.run(() => sample.make(args()), { given: sample.given, ...options });
      }

      before(async () => {
        sample = all[name];
        places = Object.keys(sample.args)
          .flatMap(inputsOf)
          .flatMap((path) => matches(sample.args, path));
        plain = await run(stack, [], undefined);
      });

      it("gives the same resources as an Output", async () => {
        const update = await run(stack, places.toReversed(), pulumi.output);
        assert.deepEqual(update.changedSince(plain), []);
      });

      for (const [level, choose] of Object.entries(LEVELS)) {
        it(`stays secret, ${level}`, async () => {
          // Anyone may read an installer's config, so a secret one is refused.
          const allowed = places.filter((keys) => !keys.includes("installerSnippets"));
          const update = await run(new MockStack(), choose(allowed), pulumi.secret);
          const leaks = (of) =>
            readable(of, sample.args, allowed).filter(
              (path) => !ECHOED.test(path) && (name === "aws" || !SERVED.test(path)),
            );
          assert.notDeepEqual(leaks(plain), []);
          assert.deepEqual(leaks(update), []);
          assert.deepEqual(idsOf(update), idsOf(plain));
        });

        it(`may be unknown in a preview, ${level}`, async () => {
          const unknown = () => pulumi.output(pulumi.unknown);
          // A pool's resources depend on the settings in its join.
          const values = places.filter((keys) => keys.at(-1) !== "join");
          const update = await run(new MockStack(), choose(values), unknown, { preview: true, empty: true });
          assert.deepEqual(idsOf(update), idsOf(plain));
        });
      }
    });
  }
});
