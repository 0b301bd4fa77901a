import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { readArgumentsFile } from "../../cli/arguments-file";
import { BadInput } from "../../cli/bad-input";
import { render } from "../../cli/render";

const ROOT = path.join(__dirname, "../..");
const EXAMPLE = path.join(ROOT, "examples/cluster.yaml");
const LEAST = 'name: small\nkubernetesVersion: "1.36.2"\n';

describe("pulumi-lokomotive render", () => {
  let folder;
  before(() => (folder = mkdtempSync(path.join(tmpdir(), "render-"))));
  after(() => rmSync(folder, { recursive: true }));

  const at = (name) => path.join(folder, name);
  const list = (name) => readdirSync(at(name)).sort();
  const command = (...args) =>
    spawnSync(process.execPath, ["--import", "tsx", "cli/main.ts", ...args], { cwd: ROOT, encoding: "utf8" });
  const write = (name, content) => {
    mkdirSync(path.dirname(at(name)), { recursive: true });
    writeFileSync(at(name), content);
    return at(name);
  };

  it("writes every file of the example, and replaces only its own on a second run", async () => {
    const { status, stdout, stderr } = command("render", EXAMPLE, "--out", at("out"));
    assert.deepEqual([status, stderr], [0, ""]);
    assert.match(stdout, /^ {2}general: \d{3} bytes of user data$/m);
    assert.deepEqual(list("out"), ["bootkube", "bucket", "nodes", "resources.json"]);
    assert.deepEqual(list("out/bootkube"), ["auth", "config", "manifests", "static-manifests", "tls"]);
    assert.deepEqual(list("out/nodes"), ["controller-0", "controller-1", "controller-2", "general"]);
    const json = (name) => JSON.parse(readFileSync(at(`out/${name}`), "utf8"));
    for (const node of list("out/nodes")) {
      const { source } = json(`nodes/${node}/user-data.json`).ignition.config.replace;
      assert.deepEqual(json(`nodes/${node}/config.ign`), json(`bucket${new URL(source).pathname}`));
    }
    assert.deepEqual([...new Set(json("resources.json").flatMap(Object.keys))], ["inputs", "name", "type"]);

    // The pods take the range that an imagined VPC has by default.
    const inVpc =
      "network: {podCidr: 10.0.0.0/16}\naws: {vpcId: vpc-1, privateSubnetIds: [subnet-1], internalApi: true}";
    write("out/notes.txt", "mine");
    await render(write("small.yaml", LEAST + inVpc), at("out"));
    assert.deepEqual([list("out/nodes"), existsSync(at("out/notes.txt"))], [["controller-0"], true]);
  });

  it("exits 2 with every problem on standard error, and writes nothing", () => {
    const file = write("bad.yaml", 'kubernetesVersion: "1.36.2"\naws: {}\ncontrollers: {count: 2}');
    const { status, stdout, stderr } = command("render", file, "--out", at("bad"));
    assert.deepEqual([status, stdout, existsSync(at("bad"))], [2, "", false]);
    assert.match(
      stderr,
      /^.*name is missing.*\nThe cluster has a problem:\n {2}- controllers\.count: 2 is not valid.*\n$/,
    );
    assert.equal(command("render", file).status, 2);
  });

  it("leaves a folder alone whose files only look like a render's", async () => {
    write("theirs/nodes/list.txt", "mine");
    write("theirs/resources.json", "[]");
    await assert.rejects(
      render(write("small.yaml", `${LEAST}aws: {}`), at("theirs")),
      /which is not from an earlier render/,
    );
    assert.deepEqual(list("theirs/nodes"), ["list.txt"]);
  });

  it("reads JSON, a byte order mark and CRLF as it reads clean YAML", () => {
    const clean = readArgumentsFile(EXAMPLE);
    const texts = [JSON.stringify({ name: clean.name, ...clean.args }, null, "\t"), readFileSync(EXAMPLE, "utf8")];
    for (const text of texts) {
      for (const end of ["\r\n", "\r"])
        assert.deepEqual(readArgumentsFile(write("messy", `\uFEFF${text.replace(/\r?\n/g, end)}`)), clean);
    }
  });

  for (const [name, content, message] of [
    ["missing", undefined, /^Cannot read .*ENOENT/],
    ["in UTF-16", Buffer.from(`\uFEFF${LEAST}`, "utf16le"), /^Cannot read .*saved as UTF-8\.$/],
    ["too large", "#".repeat(9 * 2 ** 20), /larger than 8 MiB/],
    [
      "pasted from a web page",
      "name:\u00A0a\naws: {}",
      /line 1, column 1; replace the no-break spaces with plain ones$/,
    ],
    ["empty", "", /holds no map of arguments/],
    ["a list", "- name: a", /holds no map of arguments/],
    [
      "repeating a key",
      "name: a\nname: hunter2",
      /is not valid YAML or JSON:\n {2}- Map keys must be unique at line 2, column 1$/,
    ],
    [
      "of two documents",
      "name: a\n---\nname: b",
      /is not valid YAML or JSON:\n {2}- it holds more than one document; keep one$/,
    ],
  ]) {
    it(`refuses a file that is ${name}`, () => {
      const file = content === undefined ? at(name) : write(name, content);
      assert.throws(
        () => readArgumentsFile(file),
        (error) => error instanceof BadInput && message.test(error.message),
      );
    });
  }
});
