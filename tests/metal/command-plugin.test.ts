import assert from "node:assert/strict";
import { TestRack } from "./support/test-rack";

// The cluster's tests mean only as much as this stand-in resembles the real plugin.
describe("the lab's command plugin, against a real sshd", () => {
  const lab = new TestRack("command-plugin");
  const record = (verb: string) => `echo "${verb} $(cat)" | sudo tee --append /calls >/dev/null; echo did ${verb}`;
  const calls = async () => (await lab.machine("host").exec(["cat", "/calls"])).split("\n");
  let stack, command;

  async function up(changes: object, options = {}) {
    await stack.setConfig({ command: { ...command, ...changes } });
    return stack.up({ skipPreview: true, ...options });
  }

  before(async () => {
    const { privateKey, publicKey } = await lab.rack.newSshKey();
    const users = [{ name: "core", sshAuthorizedKeys: [publicKey] }];
    const machine = await lab.rack.add("host", JSON.stringify({ ignition: { version: "3.3.0" }, passwd: { users } }));
    const connection = {
      host: machine.address,
      user: "core",
      privateKey,
      hostKey: machine.hostKey,
      dialErrorLimit: 30,
    };
    command = { connection, create: record("create"), update: record("update"), delete: record("delete") };
    stack = await lab.createStack("command");
  });

  it("runs create once, and keeps the key and the standard input encrypted", async () => {
    await up({ stdin: "first-input" });
    assert.deepEqual(await calls(), ["create first-input"]);
    assert.deepEqual(await stack.outputs(), { stdout: "did create" });
    assert.doesNotMatch(JSON.stringify(await stack.export()), /first-input|PRIVATE KEY/);
  });

  it("runs update when an input changes, and nothing in a preview", async () => {
    await up({ stdin: "second-input" }, { skipPreview: false });
    assert.deepEqual(await calls(), ["create first-input", "update second-input"]);
  });

  it("fails with the command's status and output", async () => {
    const { output } = await up({ stdin: "", update: "echo $((6 * 7)) >&2; exit 3" }, { expectFailure: true });
    assert.match(output, /Process exited with status 3: running "echo .*":\s+42/);
  });

  it("tries a host with another key again, and then gives up", async () => {
    const connection = { ...command.connection, hostKey: (await lab.rack.newSshKey()).publicKey, dialErrorLimit: 2 };
    const { output } = await up({ stdin: "", connection }, { expectFailure: true });
    assert.match(output, /after 2 failed attempts: ssh: handshake failed: ssh: host key mismatch/);
  });

  it("runs delete with the last input that succeeded", async () => {
    await stack.destroy({ skipPreview: true });
    assert.deepEqual((await calls()).slice(2), ["delete second-input"]);
  });
});
