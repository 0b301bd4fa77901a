import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import ts from "typescript";
import { parseAllDocuments } from "yaml";
import { readApi } from "../../scripts/api-reference";
import { anchorsOf, type CodeBlock, codeBlocks, pages, proseOf, ROOT } from "./support/manual";

const page = (name: string) => path.join(ROOT, name);
const allBlocks = (...languages: string[]) => pages().flatMap((file) => codeBlocks(file, ...languages));
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found]) => found);

/** What a block may use without declaring it. */
const GIVEN = {
  LokomotiveCluster: `import { LokomotiveCluster } from "pulumi-lokomotive";`,
  cluster: `declare const cluster: import("pulumi-lokomotive").LokomotiveCluster;`,
  pulumi: `import * as pulumi from "@pulumi/pulumi";`,
  aws: `import * as aws from "@pulumi/aws";`,
  k8s: `import * as k8s from "@pulumi/kubernetes";`,
};

function typeErrors(blocks: CodeBlock[]): string[] {
  const sources = new Map(
    blocks.map(({ place, code }) => {
      const declares = (name: string) => new RegExp(`^(import [^"]*|(export )?const )\\b${name}\\b`, "m").test(code);
      const given = Object.entries(GIVEN).flatMap(([name, line]) => (declares(name) ? [] : line));
      return [page(`${place}.ts`), `${given.join("")}\n${code}`];
    }),
  );
  const options = {
    strict: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Preserve,
    types: ["node"],
    paths: {
      "pulumi-lokomotive": [page("components")],
      "pulumi-lokomotive/policy": [page("policy/index.ts")],
      "pulumi-lokomotive/testing": [page("testing/index.ts")],
    },
  };
  const host = ts.createCompilerHost(options);
  // Most of the providers' declarations is comments.
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  host.readFile = (file) => sources.get(file) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...sources.keys()], options, host);
  return [...sources.keys()].flatMap((file, index) => {
    const source = program.getSourceFile(file);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
      ({ messageText }) => `${blocks[index].place}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  });
}

describe("the manual", () => {
  it("has TypeScript blocks that compile", function () {
    this.timeout(300_000);
    const wrong = { place: "wrong:1", code: "cluster.kubconfig;" };
    const errors = typeErrors([...allBlocks("ts", "typescript"), wrong]);
    assert.match(errors.pop(), /^wrong:1: Property 'kubconfig' does not exist/);
    assert.deepEqual(errors, []);
  });

  it("has YAML and JSON blocks that parse", () => {
    const errors = allBlocks("yaml", "json").flatMap(({ place, code }) =>
      parseAllDocuments(code).flatMap((document) => document.errors.map(({ message }) => `${place}: ${message}`)),
    );
    assert.deepEqual(errors, []);
  });

  it("links only to files and headings that exist", () => {
    const broken = pages().flatMap((from) =>
      matches(proseOf(from), /\]\((?!https?:)([^)\s]+)\)/g)
        .filter((link) => {
          const [file, anchor] = link.split("#");
          const target = file ? path.resolve(path.dirname(from), file) : from;
          return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
        })
        .map((link) => `${path.relative(ROOT, from)}: ${link}`),
    );
    assert.deepEqual(broken, []);
  });

  it("names only source files that exist", () => {
    const missing = pages().flatMap((from) =>
      matches(proseOf(from), /`((?:assets|cli|components|examples|lab|policy|scripts|tests)\/[\w./-]*\w\/?)`/g)
        .filter((name) => !existsSync(page(name)))
        .map((name) => `${path.relative(ROOT, from)}: ${name}`),
    );
    assert.deepEqual(missing, []);
  });

  it("lists every page in the README", () => {
    const readme = proseOf(page("README.md"));
    assert.deepEqual(
      ["sdk-docs", "contributing"]
        .flatMap((folder) => readdirSync(page(folder)).map((name) => `${folder}/${name}`))
        .filter((name) => !readme.includes(`(${name})`)),
      [],
    );
  });

  it("troubleshoots only messages that the source holds", () => {
    const source = ["components", "assets", "cli"]
      .flatMap((folder) => readdirSync(page(folder), { recursive: true }).map((name) => page(`${folder}/${name}`)))
      .filter((file) => statSync(file).isFile())
      .map((file) => readFileSync(file, "utf8"))
      .join();
    const messages = matches(proseOf(page("sdk-docs/troubleshooting.md")), /^\| `(.+?)` \|/gm);
    assert.ok(messages.length > 20);
    assert.deepEqual(
      messages.flatMap((message) => message.split("…")).filter((part) => !source.includes(part.trim())),
      [],
    );
  });

  it("sends Lokomotive's users only to arguments and outputs that exist", () => {
    const api = readApi();
    const membersOf = (type: string) =>
      api.filter(({ name }) => type.match(/\w+/g).includes(name)).flatMap(({ members }) => members);
    const exists = (argument: string) =>
      argument
        .split(".")
        .filter((step) => step !== "*")
        .reduce(
          (types, step) => types.flatMap(membersOf).flatMap(({ name, type }) => (name === step ? type : [])),
          ["LokomotiveClusterArgs", "LokomotiveCluster"],
        ).length > 0;
    const cells = matches(proseOf(page("sdk-docs/from-lokomotive.md")), /^\| `.*? \|(.*?)\|/gm);
    const names = cells.flatMap((cell) => matches(cell, /`(.+?)`/g));
    assert.ok(names.length > 50 && !exists("aws.region"));
    assert.deepEqual(
      names.filter((name) => !exists(name)),
      [],
    );
  });
});
