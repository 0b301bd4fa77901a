import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { prepareCloudImage } from "../../lab/cloud/images";
import { Fabric, prepareCniPlugins, waitFor } from "../../lab/nodes";
import { blankDisk, diskDigest, EmulatedMachine } from "../../lab/qemu";
import {
  ApiClient,
  RenderedController,
  renderController,
  serveController,
  serviceEnvironment,
} from "../../lab/rendered";
import { installDebian, repositoryRoot, whyNoNodes } from "../../lab/tools";

const patience = { seconds: 900, intervalSeconds: 3 };
const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

describe("one controller in QEMU, with the shipped volume units and kubelet settings", () => {
  let fabric: Fabric;
  let controller: RenderedController;
  let machine: EmulatedMachine;
  let api: ApiClient;
  let written: Map<string, Buffer>;
  let volume: string;
  let bystander: string;
  let blankDigest: string;

  const newDisk = (name: string) => blankDisk(fabric, name, 1024);
  const shell = (script: string) => machine.exec(["bash", "-c", script]);
  const unitState = (unit: string) => machine.exec(["systemctl", "show", "--value", "--property=ActiveState", unit]);

  /** Waits for what `pulumi up` would show. */
  const waitForReport = (stage: string, error: RegExp) =>
    waitFor(`a report of ${error}`, patience, () => {
      const report = JSON.parse(String(written.get("status/controllers/controller-0.json")));
      assert.match(report.error, error);
      return report.stage === stage;
    });

  async function assertEtcdIsHeldBack() {
    assert.equal(await unitState("etcd.service"), "inactive");
    assert.equal(await shell("docker ps --quiet --filter name=etcd; ls -A /var/lib/etcd"), "");
  }

  before("power on", async () => {
    assert.equal(await whyNoNodes(), undefined);
    await installDebian(["e2fsprogs", "fdisk", "xfsprogs"]);
    const image = await prepareCloudImage();
    const { url, sha256 } = await prepareCniPlugins();
    controller = await renderController({ downloads: { cniPlugins: { amd64: { url, sha256 } } } });
    fabric = await Fabric.start();
    written = await serveController(fabric, controller);
    api = new ApiClient(fabric, controller.kubeconfig, controller.ip);
    const { userData, ip } = controller;
    const options = { name: "controller", address: `${ip}/24`, image, userData, environment: serviceEnvironment };
    machine = await EmulatedMachine.start(fabric, options);
    await machine.exec(["true"]);
  });

  after("save the logs and power off", async () => {
    try {
      if (!machine) return;
      const folder = path.join(repositoryRoot, ".lab/boot/qemu");
      mkdirSync(folder, { recursive: true });
      const logs = await shell("journalctl --no-pager; tail -n 100 /var/log/pods/*/*/*.log; true").catch(String);
      writeFileSync(path.join(folder, "controller.log"), `${machine.qemu.console()}\n${logs}`);
    } finally {
      await fabric?.stop();
    }
  });

  it("holds etcd back while its volume is late, and takes no other disk for it", async () => {
    bystander = newDisk("bystander");
    blankDigest = await diskDigest(bystander);
    await machine.qemu.attachDisk(bystander, "vol0fffffffffffffff0");
    await waitFor("the other disk", patience, () => shell("lsblk --output SERIAL | grep vol0fffffffffffffff0"));
    await waitForReport("disk", new RegExp(`waiting for the disk with the serial number ${controller.volumeSerial}`));
    await machine.exec(["systemctl", "start", "docker.service"]);
    await assertEtcdIsHeldBack();
    assert.equal(await unitState("etcd-disk.service"), "activating");
  });

  it("formats the blank volume when it comes, and starts etcd on it", async () => {
    // Under emulation these take most of a CPU, which the control plane needs.
    await machine.exec([
      "systemctl",
      "stop",
      "heartbeat.service",
      "plan-poller.timer",
      "plan-watcher.service",
      "etcd-maintenance.timer",
    ]);
    volume = newDisk("etcd");
    await machine.qemu.attachDisk(volume, controller.volumeSerial);
    await shell("until systemctl is-active etcd.service; do sleep 2; done");
    const disk = await shell(
      'lsblk -no SERIAL,FSTYPE,LABEL "$(findmnt -no SOURCE --target /var/lib/etcd/data/member)"',
    );
    assert.deepEqual(disk.split(/\s+/), [controller.volumeSerial, "ext4", "etcd"]);
    assert.equal(await diskDigest(bystander), blankDigest);
  });

  it("has etcd, Docker and containerd outlive every pod, and etcd go first for the CPU", async () => {
    const scores = await shell("for name in etcd dockerd containerd; do cat /proc/$(pidof $name)/oom_score_adj; done");
    assert.deepEqual(scores.split("\n"), Array(3).fill("-999"));
    assert.match(await shell("cat /proc/$(pidof etcd)/cgroup"), /^0::\/etcd\.slice\//);
    assert.equal(await shell("cat /sys/fs/cgroup/etcd.slice/cpu.weight"), "10000");
  });

  it("becomes a Ready Node, with its static pods in systemd's cgroups", async () => {
    const pods = await waitFor("the static pods", patience, async () => {
      const { items } = await api.get("/api/v1/namespaces/kube-system/pods?labelSelector=tier=control-plane");
      return items.filter(isReady).length === 3 && items;
    });
    const node = await waitFor("a Ready Node", patience, async () =>
      (await api.get("/api/v1/nodes")).items.find(isReady),
    );

    const { kubeletconfig } = await api.get(`/api/v1/nodes/${node.metadata.name}/proxy/configz`);
    assert.equal(kubeletconfig.cgroupDriver, "systemd");
    assert.equal(kubeletconfig.cgroupsPerQOS, true);
    for (const { spec } of pods) {
      const cgroup = await shell(`cat /proc/"$(pidof ${spec.containers[0].name})"/cgroup`);
      assert.match(
        cgroup,
        /^0::\/kubepods\.slice\/kubepods-burstable\.slice\/[\w-]+\.slice\/cri-containerd-\w+\.scope$/,
      );
    }
    const limit = await machine.exec(["cat", "/sys/fs/cgroup/kubepods.slice/memory.max"]);
    const reserved = parseInt(kubeletconfig.kubeReserved.memory) + parseInt(kubeletconfig.systemReserved.memory);
    assert.equal(parseInt(node.status.capacity.memory) * 1024 - Number(limit), reserved * 2 ** 20);
  });

  describe("with another disk in the volume's place", () => {
    const pki = "/etc/kubernetes/pki/etcd";
    const etcdctl = (...args: string[]) =>
      machine.exec([
        ...["docker", "exec", "etcd", "etcdctl", "--endpoints=https://127.0.0.1:2379", "--command-timeout=60s"],
        ...["--dial-timeout=60s", `--cacert=${pki}/ca.crt`, `--cert=${pki}/peer.crt`, `--key=${pki}/peer.key`, ...args],
      ]);

    before("write to etcd, then detach its volume", async () => {
      // The control plane would only take CPU from here on.
      await machine.exec(["systemctl", "stop", "kubelet.service", "bootkube.service", "node-labels.service"]);
      await shell("echo 1 >/sys/fs/cgroup/kubepods.slice/cgroup.kill");
      // A backup that ended after the unmount would leave its note in the empty folder.
      await machine.exec(["systemctl", "stop", "etcd-backup.timer", "etcd-backup.service"]);
      await etcdctl("put", "probe", "written before the volume was detached");
      await machine.exec(["systemctl", "stop", "etcd.service", "var-lib-etcd.mount", "etcd-disk.service"]);
      await machine.qemu.detachDisk(controller.volumeSerial);
    });

    const occupants: [string, RegExp, (disk: string) => Promise<unknown>][] = [
      ["an XFS file system labelled etcd", /TYPE=xfs/, (disk) => execa("mkfs.xfs", ["-L", "etcd", disk])],
      ["an ext4 file system of another label", /LABEL=photos/, (disk) => execa("mkfs.ext4", ["-L", "photos", disk])],
      ["a GPT partition table", /PTTYPE=gpt/, (disk) => execa("sfdisk", [disk], { input: "label: gpt\n,\n" })],
      ["an MBR partition table", /PTTYPE=dos/, (disk) => execa("sfdisk", [disk], { input: "label: dos\n,\n" })],
      [
        "our own file system with its first blocks lost",
        /damaged ext4/,
        (disk) => {
          copyFileSync(volume, disk);
          return execa("dd", ["if=/dev/zero", `of=${disk}`, "bs=1M", "count=1", "conv=notrunc"]);
        },
      ],
    ];
    for (const [index, [occupant, reason, fill]] of occupants.entries()) {
      it(`refuses ${occupant}, says so, and changes no byte`, async () => {
        const disk = newDisk(`occupied-${index}`);
        await fill(disk);
        const before = await diskDigest(disk);
        await machine.qemu.attachDisk(disk, controller.volumeSerial);
        try {
          await assert.rejects(machine.exec(["systemctl", "start", "etcd.service"]), /dependency job/);
          const status = JSON.parse(await machine.exec(["/opt/lokomotive/bin/node-status"]));
          assert.equal(status.stage, "disk");
          assert.match(status.error, reason);
          await assertEtcdIsHeldBack();
        } finally {
          await machine.qemu.detachDisk(controller.volumeSerial);
        }
        assert.equal(await diskDigest(disk), before);
      });
    }

    it("takes its own volume back, with the data", async () => {
      await machine.qemu.attachDisk(volume, controller.volumeSerial);
      await machine.exec(["systemctl", "start", "etcd.service"]);
      assert.equal(await etcdctl("get", "probe", "--print-value-only"), "written before the volume was detached");
    });
  });
});
