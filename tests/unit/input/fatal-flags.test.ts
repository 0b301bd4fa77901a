import assert from "node:assert/strict";
import { argumentsWith, FATAL_FLAGS } from "../support/fatal-flags";
import { problems, read } from "./support";

describe("control-plane flags", () => {
  const kubernetesVersion = "1.34.3";

  for (const [component, flags, file, message] of FATAL_FLAGS) {
    it(`of ${component} are refused: ${message.source}`, () => {
      const found = problems({ kubernetesVersion, ...argumentsWith(component, flags, file) });
      assert.equal(found.length, 1, found.join("\n"));
      assert.match(found[0], new RegExp(`^${component}.extraArgs.*${message.source}`));
    });
  }

  it("of a version that has no list only warn if unknown, unless they look like a typo", () => {
    const newer = (extraArgs: object) => ({ kubernetesVersion: "1.36.2", apiServer: { extraArgs } });
    assert.match(
      read(newer({ "brand-new-flag": "1" })).warnings[0].message,
      /in the versions that this package has checked/,
    );
    assert.match(problems(newer({ "audit-log-maxages": "7" }))[0], /Did you mean/);
  });

  it("pass if they are deprecated, and so hidden from the help", () => {
    assert.deepEqual(problems({ kubernetesVersion, apiServer: { extraArgs: { "enable-logs-handler": "false" } } }), []);
  });

  it("of etcd and kube-proxy are held to their types and choices", () => {
    assert.match(
      problems({ etcd: { extraArgs: { "quota-backend-bytes": "8Gi" } } })[0],
      /would stop etcd. Give a whole number/,
    );
    assert.match(
      problems({ etcd: { extraArgs: { "heartbeat-interval": "500" } } })[0],
      /at least five heartbeat intervals/,
    );
    assert.match(
      problems({ kubeProxy: { extraArgs: { "proxy-mode": "userspace" } } })[0],
      /is not one of iptables, ipvs, nftables/,
    );
  });

  it("that the package owns name an argument that can do the job", () => {
    assert.match(
      problems({ apiServer: { extraArgs: { "oidc-required-claim": "hd=example.com" } } })[0],
      /oidc.requiredClaims/,
    );
  });
});
