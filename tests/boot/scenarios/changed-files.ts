import assert from "node:assert/strict";
import { butane, fileSnippet } from "../../unit/support/samples";
import { bootId } from "../support/on-nodes";
import { isReady, TestCluster } from "../support/test-cluster";

/** One that belongs to the machine's own network namespace. */
export const SYSCTL = {
  snippet: fileSnippet("/etc/sysctl.d/90-keepalive.conf", "net.ipv4.tcp_keepalive_time = 321\n"),
  valueOn: (machine) => machine.exec(["cat", "/proc/sys/net/ipv4/tcp_keepalive_time"]),
};

export const mistypedUnit = butane({
  systemd: {
    units: [
      {
        name: "agent.service",
        enabled: true,
        contents: "[Service]\nExecStart=/usr/bin/ture\n[Install]\nWantedBy=multi-user.target\n",
      },
    ],
  },
});

export function changedFiles(cluster: TestCluster): void {
  const POLICY = "/etc/kubernetes/config/policy.yaml";
  const policy = (level: string) =>
    fileSnippet(POLICY, JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: [{ level }] }));
  const isAudited = async (name: string) => {
    await cluster.kubectl(["get", "configmap", name, "--ignore-not-found"]);
    return cluster.controller(0).succeeds(["grep", "-q", name, "/var/log/kubernetes/audit.log"]);
  };

  it("with a sysctl reaches a running controller's kernel", async () => {
    const boot = await bootId(cluster.controller(0));
    cluster.args.controllers.snippets = [SYSCTL.snippet, policy("None")];
    cluster.args.apiServer = { extraArgs: { "audit-policy-file": POLICY } };
    await cluster.up();
    assert.deepEqual([await SYSCTL.valueOn(cluster.controller(0)), await bootId(cluster.controller(0))], ["321", boot]);
    assert.equal(await isAudited("first-probe"), false);
  });

  it("with a file that a flag names restarts the API server", async () => {
    cluster.args.controllers.snippets = [SYSCTL.snippet, policy("Metadata")];
    await cluster.up();
    assert.equal(await isAudited("second-probe"), true);
  });

  it("that drops a sysctl reboots the controller, as the preview has said", async () => {
    const boot = await bootId(cluster.controller(0));
    cluster.args.controllers.snippets = [policy("Metadata")];
    const { output } = await cluster.up({ skipPreview: false });
    assert.match(
      output,
      /controllers: controller-0\n\s+- reboots.*\n\s+! THE API IS DOWN.*\n\s+because of controllers\.snippets/,
    );
    assert.notEqual(await bootId(cluster.controller(0)), boot);
    assert.notEqual(await SYSCTL.valueOn(cluster.controller(0)), "321");
  });

  it("whose unit fails stops a pool's change, and is named", async () => {
    const [old] = cluster.workers;
    cluster.args.workerPools.general.snippets = [mistypedUnit];
    const { exitCode, output } = await cluster.up({ expectFailure: true, timeoutSeconds: 300 });
    assert.notEqual(exitCode, 0);
    assert.match(
      output,
      /at the stage "units": the unit agent\.service of your snippets has failed: .*\/usr\/bin\/ture/,
    );
    const node = await cluster.get("node", old.name);
    assert.ok(isReady(node) && !node.spec.unschedulable);
  });
}
