import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import ts from "typescript";

const ROLLOUT = path.join(__dirname, "../../../components/rollout");

const compiled = {};
const compile = (text: string) =>
  (compiled[text] ??= ts.transpileModule(text, {
    compilerOptions: { module: "commonjs", target: "es2022" },
  }).outputText);

/** The rollout, with one piece of one file's text replaced. */
export function brokenRules(file: string, right: string, wrong: string) {
  const loaded = {};
  const load = (name: string) => {
    const filename = path.join(ROLLOUT, `${name}.ts`);
    let text = readFileSync(filename, "utf8");
    if (name === file) assert.equal(text.split(right).length, 2, `${file}.ts must hold this once: ${right}`);
    if (name === file) text = text.replace(right, wrong);
    const require = (id: string) =>
      id.startsWith("./") ? (loaded[id] ??= load(id.slice(2))) : createRequire(filename)(id);
    const exports = {};
    new Function("exports", "require", compile(text))(exports, require);
    return exports;
  };
  return { ...load("run"), ...load("decide") };
}
