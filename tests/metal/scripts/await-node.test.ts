import assert from "node:assert/strict";
import { FILES } from "../../../components/versions";
import { StubbedMachine } from "../../support/stubbed-machine";

describe("await-node, with the real node-status", () => {
  const machine = new StubbedMachine();
  const complaint =
    'E0101 00:00:00.0 1 kubelet_node_status.go:107] "Unable to register node with API server" err="Unauthorized"';

  beforeEach(() => {
    machine.setEnvironment({
      ...{ NODE_ROLE: "worker", NODE_NAME: "work", CNI: "flannel", STAGES_BEFORE_SERVING: "kubelet" },
      ...{ API_URL: "https://api", API_CLIENT_CERTIFICATE: "crt", API_CLIENT_KEY: "key" },
    });
    machine.write(FILES.applied, "{}");
    machine.stub({ systemctl: "", journalctl: `echo '${complaint}'` });
  });

  const stubApi = (answer: string) => machine.stub({ curl: `[[ $* =~ healthz|livez ]] || ${answer}` });

  const apiAnswers = { "has no Node for it": `echo '{"items":[]}'`, "does not let it in": "exit 22" };
  for (const [what, answer] of Object.entries(apiAnswers)) {
    it(`fails for a worker that cannot register, with the kubelet's words, when the API ${what}`, async () => {
      stubApi(answer);
      const { exitCode, error } = await machine.run("await-node 0");
      assert.equal(exitCode, 1);
      assert.match(
        error,
        /^error: work is at the stage "node": .*Unable to register node with API server.*Unauthorized/,
      );
    });
  }

  it("has a controller's status list 2,000 ready Nodes with the longest names", async () => {
    const names = Array.from({ length: 2000 }, (_, index) => String(index).padEnd(63, "x"));
    const items = names.map((name) => ({
      metadata: { name },
      status: { conditions: [{ type: "Ready", status: "True" }] },
    }));
    machine.write("/nodes.json", JSON.stringify({ items }));
    machine.write(FILES.nodeEnv, machine.read(FILES.nodeEnv).replace("worker", "controller"));
    stubApi("cat /nodes.json");
    assert.deepEqual(JSON.parse((await machine.run("node-status")).stdout).readyNodes, names);
  });

  describe("on a controller that is otherwise ready @ci", () => {
    const failed = (failures: number) =>
      machine.write("/run/lokomotive/state.json", JSON.stringify({ backup: { failures, error: "403" } }));

    beforeEach(() => {
      machine.write(FILES.nodeEnv, machine.read(FILES.nodeEnv).replace("worker", "controller\nNODE_IP=ip"));
      machine.write(FILES.etcdWrapperEnv);
      machine.write(FILES.etcdBackupEnv, "BACKUP_REVISION=0\n");
      machine.write("/etc/systemd/system/etcd-backup.timer");
      for (const pod of ["apiserver", "controller-manager", "scheduler"]) {
        machine.write(`/etc/kubernetes/manifests/kube-${pod}.yaml`, "sha256-1");
      }
      machine.write(FILES.nodeEnv, `${machine.read(FILES.nodeEnv)}KUBERNETES_VERSION=1.35.0\n`);
      const metadata = { name: "work", annotations: { "pulumi-lokomotive/config-hash": "sha256-1" } };
      const items = [{ metadata, status: { conditions: [{ type: "Ready", status: "True" }] } }];
      stubApi(`echo '${JSON.stringify({ health: "true", items })}'`);
    });

    it("passes after one failed backup, and fails without waiting after the second", async () => {
      failed(1);
      assert.equal((await machine.run("await-node 0")).stdout, "work: ready");
      failed(2);
      assert.match((await machine.run("await-node 600")).error, /stage "backups": the last 2 backups failed: 403/);
    });

    it("is not ready before the backup that a new revision asks for", async () => {
      machine.write(FILES.etcdBackupEnv, "BACKUP_REVISION=1\n");
      assert.match((await machine.run("await-node 0")).error, /backups.revision asks for a backup/);
    });
  });

  it("passes once the Node is Ready", async () => {
    const node = { metadata: { name: "work" }, status: { conditions: [{ type: "Ready", status: "True" }] } };
    stubApi(`echo '${JSON.stringify({ items: [node] })}'`);
    const { exitCode, stdout } = await machine.run("await-node 0");
    assert.deepEqual([exitCode, stdout], [0, "work: ready"]);
  });
});
