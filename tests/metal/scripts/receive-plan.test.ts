import assert from "node:assert/strict";
import { FILES } from "../../../components/versions";
import { StubbedMachine } from "../../support/stubbed-machine";

describe("receive-plan", () => {
  const machine = new StubbedMachine();
  const keysFile = "/home/core/.ssh/authorized_keys.d/ignition";
  const plan = { installation: "same", sshKeys: ["ssh-ed25519 AAAA $(a) 'b' \\c"] };
  const receive = (step: string, edit = {}, client = "192.0.2.7") =>
    machine.run(`receive-plan ${step} 9 ${client}`, {
      input: JSON.stringify({ ...plan, ...edit }),
      noted: /^(?!node-status)./,
    });

  beforeEach(() => {
    machine.setEnvironment({});
    machine.write(FILES.installation, "INSTALLATION=same\n");
    machine.write(keysFile, "old\n");
    machine.stub({
      "node-status": `echo '{"stage":"ready","serving":true}'`,
      "apply-plan": "[[ $(jq --raw-output .installation) == same ]]",
      ...{ "update-ssh-keys": "", "await-node": "", "drain-node": "" },
    });
  });

  it("replaces the keys byte for byte", async () => {
    const { calls, exitCode } = await receive("worker");
    assert.deepEqual(calls, ["update-ssh-keys -u core", "apply-plan drain-node", "await-node 9", "drain-node undo"]);
    assert.deepEqual([exitCode, machine.read(keysFile)], [0, `${plan.sshKeys[0]}\n`]);
  });

  it("applies on a controller that has no status yet", async () => {
    machine.stub({ "node-status": "exit 1" });
    assert.equal((await receive("controller")).calls.at(-1), "apply-plan");
  });

  it("waits for the add-ons on the controller that applies them, and on no other", async () => {
    assert.equal((await receive("controller")).calls.at(-1), "apply-plan");
    machine.setEnvironment({ MANIFESTS_SHA256: "abc" });
    assert.equal((await receive("controller")).calls.at(-1), "await-node 9 units");
  });

  it("fails for another installation's plan, and keeps its keys", async () => {
    const { exitCode } = await receive("controller", { installation: "other" });
    assert.deepEqual([exitCode, machine.read(keysFile)], [1, "old\n"]);
  });

  const firewalls = [
    [["0.0.0.0/0"], true],
    [["2001:db8::/32", "192.0.2.7/32"], true],
    [["192.0.2.0/29"], true],
    [["192.0.2.0/30", "192.0.2.8/29"], false],
    [["::/0"], false],
  ];
  for (const [sshSources, isTaken] of firewalls) {
    it(`${isTaken ? "takes" : "refuses"} a firewall that admits ${sshSources}, from 192.0.2.7`, async () => {
      const { calls, error } = await receive("controller", { sshSources });
      assert.equal(calls.length > 0, isTaken);
      assert.equal(error.includes("would lock out Pulumi, which connects from 192.0.2.7"), !isTaken);
    });
  }
});
