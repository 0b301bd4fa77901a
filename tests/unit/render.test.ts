import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { render } from "../../cli/render";
import { bareMetal, machine } from "./metal/support";

const ROOT = path.join(__dirname, "../..");
const COMMAND = path.join(ROOT, "dist/cli/main.js");
const EXAMPLE = path.join(ROOT, "examples/cluster.yaml");
const LEAST = 'name: small\nkubernetesVersion: "1.36.2"\n';

describe("pulumi-lokomotive render", () => {
  let folder;
  before(() => (folder = mkdtempSync(path.join(tmpdir(), "render-"))));
  after(() => rmSync(folder, { recursive: true }));

  const at = (name) => path.join(folder, name);
  const list = (name) => readdirSync(at(name)).sort();
  const command = (...args) => spawnSync(process.execPath, [COMMAND, ...args], { cwd: ROOT, encoding: "utf8" });
  const write = (name, content) => {
    mkdirSync(path.dirname(at(name)), { recursive: true });
    writeFileSync(at(name), content);
    return at(name);
  };

  it("prints its version, and explains one of Pulumi's own files and a list that is far too long", async () => {
    assert.equal(command("--version").stdout.trim(), JSON.parse(readFileSync(`${ROOT}/package.json`, "utf8")).version);
    await assert.rejects(
      render(write("Pulumi.prod.yaml", "config:\n  a:b: c\n"), at("none")),
      /is one of Pulumi's own files/,
    );
    await assert.rejects(
      render(write("long.yaml", `${LEAST}sshKeys: [${"a,".repeat(1e6)}]`), at("none")),
      /too many values/,
    );
    await assert.rejects(
      render(write("name.yaml", 'name: "a/b"\nkubernetesVersion: "1.36.2"\naws:'), at("none")),
      /- name: "a\/b"/,
    );
  });

  it("writes through a link to the folder that is served", async () => {
    write("served/index.html", "mine");
    mkdirSync(at("linked"));
    symlinkSync(at("served"), at("linked/boot"));
    for (let run = 0; run < 2; run++) {
      rmSync(at("served/boot.ipxe"), { force: true });
      await render(path.join(ROOT, "examples/bare-metal.yaml"), at("linked"));
      assert.ok(["boot.ipxe", "index.html"].every((name) => list("served").includes(name)));
    }
  });

  it("leaves no key behind when it is interrupted", async () => {
    const machines = Array.from({ length: 120 }, (_, index) => [
      `w${index}`,
      machine(index + 20, { mac: `52:54:00:00:01:${(index + 16).toString(16)}` }),
    ]);
    const file = write(
      "large.json",
      JSON.stringify({
        name: "large",
        ...bareMetal({ workerPools: { a: { machines: Object.fromEntries(machines) } } }),
      }),
    );
    const child = spawn(process.execPath, [COMMAND, "render", file, "--out", at("cut")], {
      cwd: ROOT,
      stdio: "ignore",
    });
    const exited = once(child, "exit");
    while (!existsSync(at("cut")) && child.exitCode === null) await setTimeout(20);
    child.kill("SIGINT");
    assert.deepEqual([(await exited)[0], existsSync(at("cut"))], [130, false]);
  });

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

  it("passes the production example by the production policies", async () => {
    const said = await render(path.join(ROOT, "examples/production.yaml"), at("production"), { policy: "production" });
    assert.match(said, /\nIt passes the production policies\.$/);
  });

  it("lists each broken policy and writes nothing, unless the cluster is exempt", async () => {
    const file = write("open.yaml", `${LEAST}aws: {sshAllowedCidrs: ["::/0"]}`);
    const { status, stderr } = command("render", file, "--out", at("open"), "--policy", "baseline");
    assert.deepEqual([status, existsSync(at("open"))], [2, false]);
    assert.match(stderr, /^ {2}\[mandatory] ssh-closed \(small\): aws\.sshAllowedCidrs opens SSH to ::\/0\./m);

    const policyConfig = write(
      "config.json",
      '\uFEFF{"ssh-closed": {"exemptions": [{"cluster": "small", "reason": "A test"}]}}',
    );
    const said = await render(file, at("open"), { policy: " Baseline", policyConfig });
    assert.match(said, /with advice:\n {2}\[advisory] api-restricted [^\n]*$/);
    await assert.rejects(render(file, at("open"), { policy: "strict" }), /"strict" is not a preset\. Give one of/);
    await assert.rejects(render(file, at("open"), { policyConfig }), /--policy-config needs --policy/);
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
});
