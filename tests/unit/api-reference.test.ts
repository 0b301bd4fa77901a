import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { apiReference, PAGE, reachedFrom, readApi } from "../../scripts/api-reference";

describe("the public API", () => {
  let api;
  before(() => (api = readApi()));
  const membersWhere = (entries, isWrong) =>
    entries.flatMap(({ name, members }) => members.filter(isWrong).map((member) => `${name}.${member.name}`));

  it("is on a page that is current (run `npm run docs`)", async () => {
    assert.equal(readFileSync(PAGE, "utf8").replaceAll("\r\n", "\n"), await apiReference(api));
  });

  it("has a doc comment on every type, argument and output", () => {
    assert.deepEqual(
      api.filter(({ comment }) => comment === "").map(({ name }) => name),
      [],
    );
    assert.deepEqual(
      membersWhere(
        api.filter(({ kind }) => kind !== "choice"),
        ({ comment }) => comment === "",
      ),
      [],
    );
  });

  it("states the default of every optional argument, or where it is required", () => {
    const roots = api.filter(({ kind }) => kind === "component").flatMap(({ bases }) => bases);
    // Users pass a join as the cluster gave it.
    const args = reachedFrom(api, roots).filter(({ name }) => name !== "ClusterJoin");
    assert.ok(args.some(({ name }) => name === "TaintArgs"));
    assert.deepEqual(
      membersWhere(args, ({ isOptional, comment }) => isOptional && !/Default: \S|[Rr]equired/.test(comment)),
      [],
    );
  });

  it("has no `any`, and names no type that it does not export", () => {
    const known = [
      "string",
      "number",
      "boolean",
      "Record",
      "Input",
      "Inputs",
      "Output",
      ...api.map(({ name }) => name),
    ];
    const isForeign = ({ type }) => type.match(/\w+/g).some((word) => !known.includes(word));
    assert.deepEqual(
      membersWhere(
        api.filter(({ kind }) => kind !== "choice"),
        isForeign,
      ),
      [],
    );
  });
});
