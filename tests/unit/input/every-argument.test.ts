import assert from "node:assert/strict";
import { holding, type Place, placesOf } from "./argument-paths";
import { problems } from "./support";

/** Maps whose keys cannot be "a". */
const hasOwnKeys = (path) => /Revisions\.\*|ports\.\*|registry(Mirrors|Credentials)\.\*/.test(path.join("."));

/** Puts `value` at `path`, and answers what is then said of a place within it. */
function verdicts(path, value): (...keys: string[]) => string {
  const found = problems(holding(path, value)[0]);
  return (...keys) => {
    const start = `${holding([...path, ...keys], 0)[1]}: `;
    return found.flatMap((problem) => (problem.startsWith(start) ? problem.slice(start.length) : [])).join();
  };
}

describe("every argument in the public types", () => {
  let places: Place[];
  before(() => (places = placesOf("LokomotiveClusterArgs")));

  it("is suggested for its misspelling, at any depth", () => {
    const slips = [(name) => `${name}x`, (name) => name.replace(/[A-Z]/g, "_$&").toUpperCase()];
    const answers = places.flatMap(({ path, fields }) => {
      if (!fields) return [];
      const typed = fields.flatMap((field) => slips.map((slip) => [slip(field), field]));
      const about = verdicts(path, Object.fromEntries(typed));
      return typed.map(([slip, field]) => [path, about(slip), `is not an argument. Did you mean ${field}?`]);
    });
    assert.ok(answers.length > 500);
    assert.deepEqual(
      answers.filter(([, said, wanted]) => said !== wanted),
      [],
    );
  });

  it("takes an Output if its type does, and otherwise says that it cannot", () => {
    const pending = new Promise(() => {});
    const wrong = places.flatMap(({ path, fields }) => {
      const children = places.filter(
        (child) => child.path.slice(0, -1).join() === path.join() && child.path.length > 0,
      );
      if (children.length === 0 || hasOwnKeys(children[0].path)) return [];
      const value = fields
        ? Object.fromEntries(fields.map((field) => [field, pending]))
        : holding(children[0].path.slice(-1), pending)[0];
      const about = verdicts(path, value);
      return children.filter(
        (child) => child.takesOutput === about(child.path.at(-1)).startsWith("is an Output or a promise"),
      );
    });
    assert.deepEqual(wrong, []);
  });
});
