import assert from "node:assert/strict";
import { StubbedMachine } from "../support/stubbed-machine";

describe("update-os", () => {
  const machine = new StubbedMachine();
  const boot = (release: string) => machine.write("/etc/os-release", `VERSION=x\nVERSION_ID=${release}\n`);
  const update = async (words: string) => {
    const noted = /^(flatcar-update|drain-node|systemd-run|systemctl|await-node)/;
    const { calls, error } = await machine.run(`update-os ${words}`, { noted });
    return { error, calls: calls.map((call) => call.replace(/ --(disable|listen|quiet|on-|timer)\S*( 190\d+)?/g, "")) };
  };
  const REBOOT = ["systemd-run systemctl reboot", "systemctl stop sshd.socket"];

  beforeEach(() => {
    machine.setEnvironment({ NODE_NAME: "m", NODE_ROLE: "worker" });
    machine.stub({ "flatcar-update": "", "drain-node": "", "systemd-run": "", systemctl: "", "await-node": "" });
    machine.stub({ "node-status": `echo '{"stage":"ready"}'`, curl: "" });
    boot("1.0.0");
  });

  it("does nothing on a machine that runs the release", async () => {
    for (const step of ["begin", "finish"]) assert.deepEqual(await update(`${step} 1.0.0 9`), { error: "", calls: [] });
  });

  it("downloads, drains and reboots, and lifts the cordon once the node is ready on the new release", async () => {
    assert.deepEqual((await update("begin 2.0.0 9 -")).calls, [
      "flatcar-update --to-version 2.0.0",
      "drain-node",
      ...REBOOT,
    ]);
    boot("2.0.0");
    assert.deepEqual((await update("begin 2.0.0 9 -")).calls, []);
    assert.deepEqual((await update("finish 2.0.0 9")).calls, ["await-node 9", "drain-node undo"]);
  });

  it("takes the payload from a mirror", async () => {
    const { calls } = await machine.run("update-os begin 2.0.0 9 http://mirror/amd64-usr");
    assert.match(calls[0], /^curl .* --url http:\/\/mirror\/amd64-usr\/2\.0\.0\/flatcar_production_update\.gz$/);
    assert.match(calls[1], / --to-payload \/var\/tmp\/flatcar_production_update\.gz$/);
  });

  it("disturbs nothing if the release cannot be had", async () => {
    machine.stub({ "flatcar-update": "echo 'curl: (22) 404' >&2; exit 22" });
    assert.deepEqual(await update("begin 2.0.0 9 -"), {
      error: "error: m stays on Flatcar 1.0.0, as the update to 2.0.0 failed: curl: (22) 404",
      calls: ["flatcar-update --to-version 2.0.0"],
    });
    assert.deepEqual((await update("begin 1.0.0 9 -")).calls, []);
  });

  it("does not reboot a worker that cannot be drained, and unstages the release when the edit is reverted", async () => {
    machine.stub({ "drain-node": "[[ $1 == undo ]]" });
    assert.deepEqual((await update("begin 2.0.0 9 -")).calls.slice(1), ["drain-node", "drain-node undo"]);
    assert.equal((await update("begin 1.0.0 9 -")).calls[0], "flatcar-update --to-version 1.0.0");
  });

  it("reboots a controller only while the other members are healthy", async () => {
    machine.setEnvironment({ NODE_NAME: "m", NODE_ROLE: "controller" });
    machine.stub({ curl: `[[ $* == *sick* ]] || echo '{"health":"true"}'` });
    assert.deepEqual((await update("begin 2.0.0 1 - https://a https://b")).calls.slice(1), REBOOT);
    assert.deepEqual(await update("begin 2.0.0 1 - https://a https://sick"), {
      error: "error: the etcd member at https://sick is unhealthy, so m is not rebooted",
      calls: ["flatcar-update --to-version 2.0.0"],
    });
  });

  it("fails if the machine has fallen back to its former release", async () => {
    await update("begin 2.0.0 9 -");
    assert.match((await update("finish 2.0.0 9")).error, /m runs Flatcar 1\.0\.0, as 2\.0\.0 did not boot/);
  });
});
