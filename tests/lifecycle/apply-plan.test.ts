import assert from "node:assert/strict";
import { plainFile, script } from "../../components/node/files";
import { toPlan } from "../../components/node/plan";
import { usersConfig } from "../../components/node/snippet-parts";
import { envFile } from "../../components/text";
import { FILES } from "../../components/versions";
import { StubbedMachine } from "../support/stubbed-machine";

const config = (text: string) => [plainFile(FILES.kubeletConfig, text, "kubelet.service")];
const RESTART = "restart kubelet.service";

/** The kubelet crashes while its config says `bad`. */
const STUBS = {
  systemctl: "",
  "snapshot-etcd": 'if [[ $1 != is-owed && -e /snapshot-fails ]]; then echo "disk full" >&2; exit 1; fi',
  "restore-etcd": "if [[ $1 == next-step && -e /restoring ]]; then echo commit; fi",
  docker: "",
  sleep: "",
  curl: `echo '{"health":"true","ID":"1","succeeded":true}'`,
  "node-status": `if grep -qs bad ${FILES.kubeletConfig}; then
    echo "{\\"stage\\":\\"kubelet\\",\\"serving\\":false,\\"error\\":\\"bad config\\",\\"restarts\\":$(grep -c node-status /calls)}"
  else echo '{"stage":"ready","serving":true}'; fi`,
};

const environment = (kubernetes: string) => ({
  NODE_ROLE: "controller",
  KUBERNETES_VERSION: kubernetes,
  API_CLIENT_CERTIFICATE: "crt",
  API_CLIENT_KEY: "key",
});

function planOf({ kubernetes = "1.35.0", etcd = "3.6.10", files = config("good"), units = [], pods = [] }) {
  const node = {
    kubernetesVersion: kubernetes,
    files: [
      script("run-plan"),
      ...files,
      plainFile(FILES.etcdWrapperEnv, etcd, "etcd.service"),
      plainFile(FILES.nodeEnv, envFile(environment(kubernetes))),
    ],
    units: ["etcd.service", "kubelet.service", ...units].map((name) => ({
      name,
      contents: "\n[Install]\n",
      restarts: [name],
    })),
    users: usersConfig([], []),
    trustedCertificates: [],
    images: { docker: [`example.com/etcd:v${etcd}`], pods },
    peers: ["https://peer:2379"],
  };
  return JSON.stringify(toPlan(node, "machine"));
}

describe("the applier, against stubs", () => {
  const node = new StubbedMachine();

  /** `calls` are those that change something. */
  async function apply(wanted) {
    const noted = /^(systemctl \S*(restart|able) |snapshot-etcd upgrade|restore-etcd commit)/;
    const { error, calls } = await node.run("PLAN_MODE=polled apply-plan", { input: planOf(wanted), noted });
    return { error, calls: calls.map((call) => call.replace(/^systemctl | --\S+| \/run\S+/g, "")) };
  }

  beforeEach(async () => {
    node.stub(STUBS);
    node.setEnvironment(environment("1.35.0"));
    node.write(
      FILES.applied,
      JSON.stringify({ hash: "", machine: "machine", kubernetesVersion: "1.35.0", enabled: [], paths: [] }),
    );
    node.write("/var/lib/etcd/state.json", JSON.stringify({ served: { kubernetes: "1.35.0", etcd: "3.6.10" } }));
    assert.equal((await apply({})).error, "");
  });

  describe("while a peer's etcd is healthy and its API server is not ready", () => {
    beforeEach(() => node.stub({ curl: `[[ $* != *peer:6443/readyz ]] && ${STUBS.curl}`, sleep: "/usr/bin/sleep $1" }));

    it("leaves a serving controller running", async () => {
      assert.deepEqual(await apply({ files: config("better") }), {
        error: "error: the API server at https://peer:6443 is not ready, so this controller is left running",
        calls: [],
      });
      assert.equal(node.read(FILES.kubeletConfig), "good");
    });

    it("repairs a controller that is not serving @ci", async () => {
      node.write(FILES.kubeletConfig, "bad");
      assert.deepEqual(await apply({ files: config("better") }), { error: "", calls: [RESTART] });
    });
  });

  it("restarts only what a changed file declares, and keeps the old file", async () => {
    assert.deepEqual(await apply({}), { error: "", calls: [] });
    assert.deepEqual(await apply({ files: config("better") }), { error: "", calls: [RESTART] });
    assert.equal(node.read(`/var/lib/lokomotive/previous${FILES.kubeletConfig}`), "good");
  });

  it("watches a node for six seconds after a change, unless only manifests have changed @ci", async () => {
    const manifest = (text: string) => plainFile("/etc/kubernetes/bootkube/90-extra.yaml", text);
    const pauses = async (files) => {
      const { error, calls } = await node.run("apply-plan", { input: planOf({ files }), noted: /^sleep 2/ });
      return [error, calls.length];
    };
    assert.deepEqual(await pauses([...config("good"), manifest("one")]), ["", 0]);
    assert.deepEqual(await pauses([...config("better"), manifest("two")]), ["", 3]);
    assert.deepEqual(await pauses([...config("better"), manifest("two"), plainFile("/etc/other", "")]), ["", 3]);
  });

  it("restarts what a removed file declared, and stops a removed unit", async () => {
    await apply({ units: ["extra.service"] });
    const { calls } = await apply({ files: [] });
    assert.deepEqual(calls, ["disable extra.service", "try-restart extra.service", RESTART]);
    assert.equal(node.read(FILES.kubeletConfig), undefined);
  });

  it("starts a system's unit that has failed or has run to its end, and lifts Docker's limit of starts @ci", async () => {
    node.stub({ systemctl: '[[ $* != "is-failed sssd.service" ]] || echo failed' });
    const callsFor = async (unit: string) => {
      const input = planOf({ files: [...config("good"), plainFile("/etc/some.conf", unit, unit)] });
      const { calls } = await node.run("apply-plan", { input, noted: /^systemctl (reset-failed|\S*restart)/ });
      return calls.map((call) => call.replace(/^systemctl | --\S+|\.service/g, ""));
    };
    assert.deepEqual(await callsFor("sssd.service"), ["reset-failed sssd", "restart sssd"]);
    assert.deepEqual(await callsFor("audit-rules.service"), ["reset-failed audit-rules", "restart audit-rules"]);
    assert.deepEqual(await callsFor("iscsid.service"), ["reset-failed iscsid", "try-restart iscsid"]);
    assert.deepEqual(await callsFor("containerd.service"), [
      "reset-failed containerd docker docker.socket",
      "try-restart containerd",
    ]);
  });

  it("pulls a pod's image with the account that the plan brings, also from Docker Hub", async () => {
    const auths = { "https://index.docker.io/v1/": { auth: "hub" }, "mirror.test:5000": { auth: "mirror" } };
    const files = [...config("good"), plainFile("/root/.docker/config.json", JSON.stringify({ auths }))];
    node.stub({ crictl: '[[ $1 == pull ]] && echo "as $CRICTL_AUTH." >>/calls' });
    const pods = ["docker.io/team/a:1", "team/a:1", "a:1", "mirror.test:5000/a:1", "other.test/a:1"];
    const { calls } = await node.run("apply-plan", { input: planOf({ files, pods }), noted: /^as / });
    assert.deepEqual(calls, ["as hub.", "as hub.", "as hub.", "as mirror.", "as ."]);
  });

  it("takes a rotation's stages only in order @ci", async () => {
    const stage = (...trusts: string[]) => ({
      files: [plainFile(FILES.roots, JSON.stringify({ etcdCa: { uses: trusts[0], trusts } }))],
    });
    const errors = [];
    for (const keys of ["a", "ba", "ab", "b", "ba", "a", "b"]) errors.push((await apply(stage(...keys))).error);
    const refusal =
      "error: this plan skips a stage of rotate.etcdCa, or replaces that key with no rotation, so nothing was changed";
    assert.deepEqual(errors, ["", refusal, "", refusal, "", refusal, ""]);
  });

  it("reverts a crash loop, says why, and does not try it again @ci", async () => {
    const error = "error: the change failed, and was reverted, at stage kubelet: bad config";
    assert.deepEqual(await apply({ files: config("bad") }), { error, calls: [RESTART, RESTART] });
    assert.equal(node.read(FILES.kubeletConfig), "good");
    assert.deepEqual(await apply({ files: config("bad") }), { error, calls: [] });
  });

  it("leaves a failed minor version in place, until the next plan puts it right", async () => {
    const { error } = await apply({ kubernetes: "1.36.0", files: config("bad") });
    assert.match(error, /the new minor version failed, and is left in place, at stage kubelet/);
    assert.equal(node.read(FILES.kubeletConfig), "bad");
    assert.equal((await apply({})).error, "");
    assert.equal(node.read(FILES.kubeletConfig), "good");
  });

  it("skips a minor version only to catch up with a peer", async () => {
    node.stub({ curl: `if [[ $* == */version ]]; then echo '{"minor": "37"}'; else ${STUBS.curl}; fi` });
    assert.match((await apply({ kubernetes: "1.38.0" })).error, /cannot move Kubernetes from 1.35.0 to 1.38.0/);
    assert.equal((await apply({ kubernetes: "1.37.0" })).error, "");
  });

  it("restarts the kubelet for a new static pod, but only if it may never have reached the API", async () => {
    const pod = (text: string) => plainFile("/etc/kubernetes/manifests/kube-apiserver.yaml", text);
    assert.deepEqual((await apply({ files: [...config("good"), pod("a")] })).calls, []);
    node.write(FILES.kubeletConfig, "bad");
    assert.deepEqual((await apply({ files: [...config("bad"), pod("b")] })).calls, [RESTART]);
  });

  it("makes the restarts that an interrupted change of 0.2.0 still owed", async () => {
    node.write("/var/lib/lokomotive/half-applied", " kubelet.service\n");
    assert.deepEqual(await apply({}), { error: "", calls: [RESTART] });
  });

  for (const wanted of [{ kubernetes: "1.35.1" }, { kubernetes: "1.36.0" }, { etcd: "3.6.11" }]) {
    it(`takes a snapshot first, and goes no further without one: ${JSON.stringify(wanted)}`, async () => {
      node.write("/snapshot-fails");
      assert.deepEqual(await apply({ ...wanted, files: config("better") }), {
        error: "error: cannot back up etcd before the upgrade, so nothing was changed: disk full",
        calls: ["snapshot-etcd upgrade"],
      });
      assert.equal(node.read(FILES.kubeletConfig), "good");
    });
  }

  for (const [wanted, cause] of [
    [{ kubernetes: "1.37.0" }, /cannot move Kubernetes from 1.35.0 to 1.37.0/],
    [{ kubernetes: "1.34.9" }, /cannot move Kubernetes from 1.35.0 to 1.34.9/],
    [{ etcd: "3.5.33" }, /cannot downgrade etcd from 3.6.10 to 3.5.33/],
    [{ etcd: "3.7.1" }, /cannot upgrade etcd from 3.6.10 to 3.7.1: upgrade to 3.6.11 or later first/],
  ] as const) {
    it(`refuses ${JSON.stringify(wanted)}, unless it is to restore a backup`, async () => {
      const { error, calls } = await apply(wanted);
      assert.match(error, cause);
      assert.deepEqual(calls, []);
      node.write("/restoring");
      const restore = await apply({ ...wanted, files: config("restored") });
      assert.deepEqual([restore.error, restore.calls[0]], ["", "restore-etcd commit"]);
    });
  }
});
