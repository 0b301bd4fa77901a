import assert from "node:assert/strict";
import { hostEnvironment } from "../../../components/node/kubelet-host";
import { envFile } from "../../../components/text";
import { StubbedMachine } from "../../support/stubbed-machine";

describe("prepare-kubelet @ci", () => {
  const machine = new StubbedMachine();
  const MEMORY_STATE = "/var/lib/kubelet/memory_manager_state";

  async function prepare(settings = {}, { cores = 2, gib = 4, isController = false } = {}) {
    machine.stub({ getconf: `echo ${cores}`, systemctl: "" });
    machine.write("/meminfo", `MemTotal: ${gib * 2 ** 20} kB\n`);
    machine.write("/env", envFile(hostEnvironment(settings, [], isController)));
    const command = "mount --bind /meminfo /proc/meminfo; set -a; source /env; prepare-kubelet";
    const { error, calls } = await machine.run(command, { noted: /^systemctl/ });
    assert.equal(error, "");
    const { kubeReserved, systemReserved } = JSON.parse(machine.read("/run/lokomotive/kubelet.conf.d/reserved.conf"));
    return { kubeReserved, systemReserved, calls };
  }

  it("reserves more on a larger machine, for more pods and for etcd", async () => {
    assert.deepEqual((await prepare()).kubeReserved, { cpu: "70m", memory: "819Mi" });
    const large = { cores: 32, gib: 128 };
    assert.deepEqual(await prepare({ maxPods: 250 }, large), {
      kubeReserved: { cpu: "150m", memory: "3005Mi" },
      systemReserved: { cpu: "20m", memory: "1410Mi" },
      calls: [],
    });
    assert.deepEqual((await prepare({}, { ...large, isController: true })).systemReserved, {
      cpu: "420m",
      memory: "5506Mi",
    });
  });

  it("leaves the user's own amounts alone, and starts the slices that the settings name", async () => {
    const { kubeReserved, calls } = await prepare({ kubeReserved: { memory: "1Gi" }, kubeReservedCgroup: "/kube" });
    assert.deepEqual([kubeReserved, calls], [{ cpu: "70m" }, ["systemctl start kube.slice"]]);
  });

  it("drops the CPU checkpoint when the policy changes, and only then", async () => {
    machine.write("/var/lib/kubelet/cpu_manager_state", '{"policyName":"none"}');
    await prepare();
    assert.ok(machine.read("/var/lib/kubelet/cpu_manager_state"));
    await prepare({ cpuManagerPolicy: "static" });
    assert.equal(machine.read("/var/lib/kubelet/cpu_manager_state"), undefined);
  });

  it("drops a checkpoint that another policy, or other amounts, wrote, and no other", async () => {
    const staticWith = (memory: string) => ({
      memoryManagerPolicy: "Static",
      reservedMemory: [{ limits: { memory } }],
    });
    const survives = async (policyName: string, settings: object) => {
      machine.write(MEMORY_STATE, JSON.stringify({ policyName }));
      await prepare(settings);
      return machine.read(MEMORY_STATE) !== undefined;
    };
    assert.equal(await survives("None", {}), true);
    assert.equal(await survives("None", staticWith("1Gi")), false);
    assert.equal(await survives("Static", staticWith("1Gi")), true);
    assert.equal(await survives("Static", staticWith("2Gi")), false);
  });
});
