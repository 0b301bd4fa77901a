import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import execa from "execa";
import { newestOf } from "../../cli/operate/commands";
import { assess } from "../../cli/operate/health";
import { factsIn, HEAD_BYTES } from "../../cli/operate/s3";
import { screen } from "../../cli/operate/screen";
import { findCluster } from "../../cli/operate/stack";
import { leftToDo } from "../../cli/operate/survey";
import { heartbeat } from "./support/heartbeat";
import { ROOT } from "./support/manual";

const NOW = Date.parse("2027-01-31T12:00:00Z");
const MIB = 2 ** 20;

function controller(index: number, { report = {}, etcd = {}, backup = {}, certificates = {}, ...rest } = {}) {
  const members = [2, 0, 1].map((each) => ({ name: `controller-${each}`, isLeader: each === 1, isLearner: false }));
  const vitals = {
    etcd: { size: (10 + index) * MIB, inUse: 5 * MIB, quota: 100 * MIB, alarms: [], members, ...etcd },
    certificates: { endAt: "2027-12-01T00:00:00Z", areEnding: false, ...certificates },
    backup: {
      last: { name: `${index}.tar.gz`, time: `2027-01-31T11:3${index}:00Z` },
      age: 1800,
      overdueAfter: 7800,
      ...backup,
    },
  };
  return { name: `controller-${index}`, report: heartbeat(report), vitals, ...rest };
}
const worker = (name: string, report = {}, rest = {}) => ({ name, pool: "web", report: heartbeat(report), ...rest });
const judge = (machines, kubeconfigEndsAt = "2027-12-02T00:00:00Z") =>
  assess("prod", { machines, problems: [], unfinished: [] }, kubeconfigEndsAt, NOW);
const withSecond = (fields) => judge([controller(0), controller(1, fields), controller(2)]).problems;

describe("status", () => {
  it("shows the leader, the largest member, the newest backup and the certificates' ends", () => {
    const text = screen(judge([controller(0), controller(1), controller(2), worker("a")]), NOW);
    assert.match(text, /^prod is healthy$/m);
    assert.match(text, /controller-0, controller-1 \(leader\), controller-2\n +12.0 MiB of 100.0 MiB \(12%\)/);
    assert.match(text, /28 minutes ago, 2.tar.gz/);
    assert.match(text, /controllers' 2027-12-01 \(in 303 days\), kubeconfig's 2027-12-02/);
  });

  for (const [fault, fields, problem] of [
    ["a silent controller", { silence: "has not reported for 5 minutes" }, /^controller-1 has not reported/],
    [
      "a stage",
      { report: { stage: "kubelet", error: "no image" } },
      /^controller-1 is at the stage "kubelet": no image/,
    ],
    ["one failed backup", { report: { backupError: "403" } }, /^controller-1's last backup failed: 403/],
    ["an ending certificate", { certificates: { areEnding: true } }, /certificate that ends at 2027-12-01/],
    ["a nearly full member", { etcd: { size: 85 * MIB } }, /^etcd is at 85% of its quota/],
    [
      "a space alarm",
      { report: { stage: "etcd-space" }, etcd: { size: 100 * MIB, alarms: ["NOSPACE"] } },
      /alarm NOSPACE: it is out of space/,
    ],
    ["corruption", { etcd: { alarms: ["CORRUPT"] } }, /alarm CORRUPT/],
  ]) {
    it(`names ${fault}, once`, () => {
      const problems = withSecond(fields);
      assert.equal(problems.length, 1);
      assert.match(problems[0], problem);
    });
  }

  it("takes no old word of a silent controller for the present", () => {
    const stale = { silence: "is silent", etcd: { alarms: ["NOSPACE"] }, backup: { age: 0 } };
    const late = { backup: { age: 9000 } };
    const { problems } = judge([controller(0, late), controller(1, stale), controller(2, late)]);
    assert.deepEqual(problems, ["controller-1 is silent", "there has been no backup for 2 hours"]);
  });

  it("minds neither a worker that leaves, nor backups that are off, nor a controller of 0.2.0", () => {
    const leaving = worker("a", {}, { isLeaving: true, silence: "was ready" });
    assert.deepEqual(judge([controller(0, { backup: { age: 1e6, overdueAfter: null } }), leaving]).problems, []);
    assert.match(screen(judge([controller(0, { vitals: undefined })]), NOW), /is healthy[^]*none reported/);
    assert.match(judge([controller(0)], "2027-01-01T00:00:00Z").problems.join(), /kubeconfig has expired/);
  });

  it("fits 2,000 workers on a screen, and lets none steer the terminal", () => {
    const sick = (index) => (index % 100 === 99 ? { stage: "node", error: "\u001b[2J\rall is well" } : {});
    const workers = Array.from({ length: 2000 }, (_, index) => worker(`w${index}`, sick(index)));
    const text = screen(judge([controller(0), ...workers]), NOW);
    assert.match(text, /20 workers +web +node .*\n1980 workers +web +ready/);
    assert.match(text, /and 12 more; see --json/);
    assert.ok(text.split("\n").length <= 24);
    assert.doesNotMatch(text.replaceAll("\n", ""), /\p{Cc}/u);
  });

  it("says what keeps a machine from its plan", () => {
    const left = (report) => leftToDo(worker("a", report), "new").join();
    assert.equal(left({ configHash: "new" }), "");
    assert.equal(left({}), "a has yet to take its change");
    assert.equal(left({ configHash: "unfinished" }), "a was cut off in a change");
    assert.equal(left({ failure: { hash: "new", error: "no image" } }), "a could not take its change: no image");
  });
});

describe("a stack's state", () => {
  const type = "pulumi-lokomotive:index:LokomotiveCluster";
  const urn = (name) => `urn:pulumi:stack::project::${type}::${name}`;
  const secret = (value) => ({
    "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
    plaintext: JSON.stringify(value),
  });
  const child = (parent, fields = {}) => ({
    urn: urn(`${parent}/x`),
    type: "a:b:Kind",
    parent: urn(parent),
    ...fields,
  });
  const state = (...resources) => JSON.stringify({ deployment: { resources } });
  const two = state(
    ...["a", "b::c"].map((name) => ({ urn: urn(name), type })),
    child("a"),
    child("b::c", { delete: true }),
    child("b::c", { inputs: secret({ key: secret("k") }) }),
  );

  it("gives one cluster's own resources, with their secrets", () => {
    const found = findCluster(two, " b::c ").resources.map(({ name, inputs }) => [name, inputs]);
    assert.deepEqual(found, [["x", { key: "k" }]]);
  });

  it("is refused with the choices", () => {
    assert.throws(() => findCluster(two), /several clusters. Give --cluster with one of: a, b::c/);
    assert.throws(() => findCluster(two, "d"), /--cluster: "d" is not in this stack. Give/);
    assert.throws(() => findCluster(state()), /has no LokomotiveCluster/);
  });
});

describe("the commands", () => {
  let folder: string;
  before(() => (folder = mkdtempSync(path.join(tmpdir(), "commands-"))));
  after(() => rmSync(folder, { recursive: true }));
  const run = (...args) =>
    execa(process.execPath, [path.join(ROOT, "dist/cli/main.js"), ...args], {
      extendEnv: false,
      env: { PATH: folder },
      reject: false,
    });

  it("exit with 2 and the cause, and never show what a failing pulumi has printed of the state", async () => {
    assert.match((await run("status")).stderr, /pulumi is not on PATH/);
    assert.match((await run("backups", "--limit", "ten")).stderr, /--limit: "ten" is not valid/);
    writeFileSync(path.join(folder, "pulumi"), '#!/bin/sh\necho hunter2; echo "error: no stack $5" >&2; exit 255', {
      mode: 0o755,
    });
    const { exitCode, stdout, stderr } = await run("status", "--stack", "nope");
    assert.deepEqual([exitCode, stdout], [2, ""]);
    assert.match(stderr, /^Cannot read the stack.*\nerror: no stack --stack=nope$/);
  });

  it("do not call a cluster unhealthy for an error of their own", async () => {
    writeFileSync(path.join(folder, "pulumi"), "#!/bin/sh\necho '{'", { mode: 0o755 });
    assert.equal((await run("status")).exitCode, 2);
  });

  it("read a backup's versions from its first bytes, and nothing from a stranger", async () => {
    const facts = { time: "2027-01-31T12:00:00Z", kubernetesVersion: "1.34.3", etcdVersion: "3.5.16" };
    writeFileSync(path.join(folder, "backup.json"), JSON.stringify({ ...facts, clusterId: "prod" }));
    writeFileSync(path.join(folder, "snapshot.db"), randomBytes(100_000));
    await execa("tar", ["--format=ustar", "-czf", "a.tar.gz", "backup.json", "snapshot.db"], {
      cwd: folder,
      env: { COPYFILE_DISABLE: "1" },
    });
    assert.deepEqual(factsIn(readFileSync(path.join(folder, "a.tar.gz")).subarray(0, HEAD_BYTES)), facts);
    assert.deepEqual(factsIn(Buffer.from("text")), {});
  });

  it("list a backup once, as the store has it, and the newest first", () => {
    const list = (...places) => ({ backups: places.map((restoreFrom) => ({ restoreFrom, time: restoreFrom.at(-1) })) });
    const newest = newestOf([list("s3://b/1", "s3://b/2"), list("/disk/2", "/disk/3")], 2);
    assert.deepEqual(
      newest.map(({ restoreFrom }) => restoreFrom),
      ["/disk/3", "s3://b/2"],
    );
  });
});
