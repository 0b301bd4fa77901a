import assert from "node:assert/strict";
import { FILES } from "../../../components/versions";
import { StubbedMachine } from "../../support/stubbed-machine";

describe("the cause that node-status gives @ci", () => {
  const machine = new StubbedMachine();
  const READY = JSON.stringify({
    items: [{ metadata: { name: "work" }, status: { conditions: [{ type: "Ready", status: "True" }] } }],
  });

  async function statusWith(stubs: Record<string, string>) {
    machine.setEnvironment({
      ...{ NODE_ROLE: "worker", NODE_NAME: "work", CNI: "flannel", STAGES_BEFORE_SERVING: "kubelet" },
      ...{ API_URL: "https://api", API_CLIENT_CERTIFICATE: "crt", API_CLIENT_KEY: "key" },
    });
    machine.write(FILES.applied, "{}");
    machine.stub({
      systemctl: "",
      journalctl: "echo all is well",
      curl: `[[ $* == *healthz* ]] || echo '${READY}'`,
      ...stubs,
    });
    return JSON.parse((await machine.run("node-status")).stdout);
  }
  const apiFails = (error: string, otherwise = "") =>
    `[[ $* == *healthz* ]] && exit; ${otherwise}echo "curl: ${error}" >&2; exit 7`;

  it("is the live error, and not one that ended an earlier run", async () => {
    const journalctl = `[[ $1 == --boot ]] && echo "error: cannot pull"; echo "E0101 the disk is full"`;
    assert.equal((await statusWith({ curl: "exit 7", journalctl })).error, "E0101 the disk is full");
  });

  it("keeps the end of a long one", async () => {
    const journalctl = `echo "error: ${"spec ".repeat(400)}: field is immutable"`;
    assert.match(
      (await statusWith({ curl: "exit 7", journalctl })).error,
      /^error: spec .{600,700}field is immutable$/,
    );
  });

  it("is that the API cannot be reached, or that the clock is wrong", async () => {
    assert.equal(
      (await statusWith({ curl: apiFails("(7) No route") })).error,
      "cannot reach the API at https://api: curl: (7) No route",
    );
    const later =
      '[[ $* == *--head* ]] && date --utc --date "3 hours 30 seconds" "+Date: %a, %d %b %Y %T GMT" && exit; ';
    assert.match(
      (await statusWith({ curl: apiFails("(60) certificate is not yet valid", later) })).error,
      /clock is 180 minutes off .* timeServers/,
    );
  });

  it("is a user's unit that has failed, keeps failing or is starting, unless a timer starts it", async () => {
    machine.write(FILES.userUnits, "agent.service\n");
    const verdicts = [];
    for (const state of [
      "ActiveState=failed",
      "ActiveState=activating SubState=auto-restart Result=exit-code ExecMainStatus=1 NRestarts=9",
      "ActiveState=activating SubState=auto-restart Result=exit-code ExecMainStatus=203 NRestarts=9",
      "ActiveState=activating SubState=start InactiveExitTimestampMonotonic=$(cut -d . -f 1 /proc/uptime)000000",
      "ActiveState=activating SubState=auto-restart Result=success NRestarts=9",
      "ActiveState=failed TriggeredBy=agent.timer",
    ]) {
      const { stage, error, isStuck } = await statusWith({
        systemctl: `[[ $1 != show ]] || printf '%s\\n' Id=agent.service ${state}`,
      });
      verdicts.push(`${stage} ${isStuck} ${/snippets ([\w ]+)/.exec(error)?.[1] ?? ""}`.trim());
    }
    const failed = "units true has failed";
    assert.deepEqual(verdicts, [
      failed,
      "units false keeps failing",
      failed,
      "units false is still starting",
      "ready false",
      "ready false",
    ]);
  });
});
