import assert from "node:assert/strict";
import { StubbedMachine } from "../../support/stubbed-machine";

const READY = `echo '{"stage":"ready"}'`;
const CHANGING = `echo '{"stage":"ready","round":'$(grep -c ^sleep /calls)'}'`;
const HANGS = "exec /usr/bin/sleep 600";

describe("scripts whose questions hang or fail @ci", () => {
  const machine = new StubbedMachine();
  const client = { NODE_NAME: "n", API_URL: "https://api", API_CLIENT_CERTIFICATE: "crt", API_CLIENT_KEY: "key" };
  /** Ends the script at its pause after that heartbeat. One that hangs before that is ended with status 124. */
  const untilBeat = (count: number) => `(($(grep -c '^aws-api put beat' /calls) < ${count}))`;
  const run = (script: string, noted: RegExp) => machine.run(`timeout 20 ${script} >/dev/null 2>&1`, { noted });

  it("a controller goes on reporting while Auto Scaling does not answer", async () => {
    machine.setEnvironment({ NODE_ROLE: "controller", HEARTBEAT_KEY: "beat", MEMBER_KEY: "member" });
    machine.write("/etc/os-release", "VERSION_ID=4593.2.5\n");
    machine.stub({ sleep: untilBeat(3), "node-status": CHANGING, "aws-api": `[[ $1 != refreshes ]] || ${HANGS}` });
    assert.equal((await run("heartbeat", /^aws-api put beat/)).calls.length, 3);
  });

  it("a controller reports at once when a plan begins", async () => {
    machine.setEnvironment({ NODE_ROLE: "controller", HEARTBEAT_KEY: "beat", MEMBER_KEY: "member" });
    machine.write("/etc/os-release", "VERSION_ID=4593.2.5\n");
    machine.stub({
      sleep: `: >/run/lokomotive/changing; ${untilBeat(2)}`,
      "node-status": CHANGING,
      "aws-api": "echo {}",
    });
    const { calls } = await run("heartbeat", /^(sleep|aws-api put beat)/);
    assert.deepEqual(
      calls.map((call) => call.split(" ")[0]),
      ["aws-api", "sleep", "aws-api", "sleep"],
    );
  });

  it("a ready worker reports again each day, since its report expires in a week", async () => {
    machine.setEnvironment({ NODE_ROLE: "worker", HEARTBEAT_KEY: "beat" });
    machine.write("/etc/os-release", "VERSION_ID=4593.2.5\n");
    machine.stub({ sleep: untilBeat(2), "node-status": READY, "aws-api": "" });
    const { calls } = await run("heartbeat", /^(sleep|aws-api put beat)/);
    assert.deepEqual(
      calls.map((call) => call.split(" ", 2).join(" ")),
      ["aws-api put", "sleep 1d", "aws-api put", "sleep 1d"],
    );
  });

  it("a new plan starts the poller once, after the run that has the old one, and an unanswered question does not", async () => {
    machine.setEnvironment({ PLAN_KEY: "plan" });
    const round = "$(grep -c ^sleep /calls)";
    machine.stub({
      sleep: `((${round} < 7))`,
      "aws-api": `case ${round} in 0|1|3) echo old ;; 2) exit 22 ;; *) echo new ;; esac`,
      systemctl: `if ((${round} == 4)); then echo activating; fi`,
    });
    const { calls } = await run("watch-plan", /^(sleep|systemctl start)/);
    assert.deepEqual(calls.slice(4), [
      "sleep 2",
      "systemctl start --no-block plan-poller.service",
      "sleep 2",
      "sleep 2",
    ]);
  });

  it("every page of Auto Scaling's groups is read", async () => {
    machine.setEnvironment({ AWS_REGION: "r", AWS_DNS_SUFFIX: "invalid", CLUSTER_ID: "c" });
    machine.stub({
      curl: `cat >/dev/null; case $* in
        *NextToken=next*) echo '<ResourceId>second</ResourceId>' ;;
        *DescribeTags*) echo '<ResourceId>first</ResourceId><NextToken>next</NextToken>' ;;
        *) echo '{}' ;; esac`,
    });
    assert.deepEqual(Object.keys(JSON.parse((await machine.run("aws-api refreshes")).stdout)), ["first", "second"]);
  });

  it("a worker sees a Spot notice while a pull hangs", async () => {
    machine.setEnvironment({ KUBECTL_IMAGE: "kubectl" });
    const aws = "[[ $1 != is-interrupted ]] || grep -q 'complete-hook launch' /calls";
    machine.stub({ "aws-api": aws, "node-status": READY, docker: HANGS, systemctl: "", sleep: "" });
    assert.deepEqual((await run("lifecycle", /^systemctl/)).calls, ["systemctl start delete-node.service"]);
  });

  it("an administrator's cordon stays when the Node could not be read", async () => {
    machine.setEnvironment(client);
    machine.stub({ curl: "[[ $* == *PATCH* ]]", "delete-node": "" });
    const { calls, error } = await machine.run("drain-node; drain-node undo", { noted: /PATCH|^delete-node/ });
    assert.deepEqual(calls, []);
    assert.match(error, /cannot tell whether n is cordoned already/);
  });

  it("the etcd volume is not formatted when the search for a spare superblock fails", async () => {
    machine.setEnvironment({ ETCD_DISK_SERIAL: "vol1" });
    const blkid = "[[ $* == *--offset* ]] && exit 4; exit 2";
    machine.stub({ lsblk: "", awk: "echo /dev/disk", dd: "", blkid, "mkfs.ext4": "" });
    const { calls, error } = await machine.run("mknod /dev/disk b 0 0; prepare-etcd-disk", { noted: /^mkfs/ });
    assert.deepEqual(calls, []);
    assert.match(error, /cannot tell whether \/dev\/disk is blank/);
  });
});
