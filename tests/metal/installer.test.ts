import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { dataUrl, inlineContents } from "../../components/node/ignition";
import { prepareCloudImage } from "../../lab/cloud/images";
import { systemPath, waitFor } from "../../lab/nodes";
import { diskDigest, EmulatedMachine } from "../../lab/qemu";
import { installDebian, repositoryRoot } from "../../lab/tools";
import { disks } from "./support/installer-disks";
import { render } from "./support/render";
import { TestRack } from "./support/test-rack";

const byId = (serial: string) => `/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_${serial}`;
const settingsFile = "/etc/lokomotive/installer.env";
const patience = { seconds: 300, intervalSeconds: 1 };

/** Adds the stand-in for flatcar-install, and a `systemctl` that only takes note, so that one boot serves every test. */
function withStandIns(installerConfig: string): string {
  const config = JSON.parse(installerConfig);
  const programs = {
    "flatcar-install": readFileSync(path.join(repositoryRoot, "lab/metal/flatcar-install.sh"), "utf8"),
    systemctl: '#!/bin/sh\necho "systemctl $*" >>/run/calls\n',
  };
  for (const [name, text] of Object.entries(programs)) {
    config.storage.files.push({ path: `/opt/lab/${name}`, mode: 0o755, contents: { source: dataUrl(text) } });
  }
  const contents = `[Service]\nEnvironment=PATH=/opt/lab:${systemPath} RELEASE_IMAGE=${byId("release")}\n`;
  config.systemd.units.find(({ name }) => name === "installer.service").dropins = [{ name: "lab.conf", contents }];
  return JSON.stringify(config);
}

describe("the installer, on real disks in QEMU", () => {
  const lab = new TestRack("installer");
  const mac = "52:54:00:00:00:11";
  // Rendered as machines of one cluster. They are one machine at different times.
  const variants = {
    first: {
      installDisk: byId("target"),
      network: { prefixLength: 24, dns: ["10.30.0.1"], bond: { macs: ["52:54:00:00:00:99"] }, vlan: 40 },
    },
    again: { installDisk: byId("target"), reinstall: 1 },
    foreign: { installDisk: byId("foreign") },
    wipe: { installDisk: byId("foreign"), reinstall: 1 },
  };
  let machine: EmulatedMachine, read: (file: string) => string, target: string, release: string, releaseDigest: string;

  const shell = (script: string, ...args: string[]) => machine.exec(["bash", "-euc", script, "bash", ...args]);
  const installerOf = (variant: string) => read(`boot/ignition/${variant}.install.ign`);

  async function attach(file: string, serial: string) {
    await machine.qemu.attachDisk(file, serial);
    await shell("until [[ -b $1 ]]; do sleep 0.2; done; udevadm settle", byId(serial));
  }

  /** What the last run of the unit did. */
  async function outcome() {
    const result = await machine.exec(["systemctl", "show", "--value", "--property=Result", "installer.service"]);
    const calls = await shell("touch /run/calls; cat /run/calls; rm /run/calls");
    const log = await shell(
      "journalctl --sync; journalctl --quiet --output=cat --identifier=install-flatcar --lines=1",
    );
    return { result, calls: calls.split("\n").filter(Boolean), log };
  }

  async function runAs(variant: keyof typeof variants) {
    const file = JSON.parse(installerOf(variant)).storage.files.find(({ path }) => path === settingsFile);
    const script = 'echo "$1" >"$2"; systemctl reset-failed; systemctl start installer.service || true; sync';
    await shell(script, String(inlineContents(file)), settingsFile);
    return outcome();
  }

  async function assertInstalled({ result, calls, log }, serial: string) {
    assert.equal(result, "success", log);
    const disk = await machine.exec(["realpath", byId(serial)]);
    const release = "-C stable -V current -B amd64-usr -b http://mirror.lab.test";
    assert.deepEqual(calls, [
      `flatcar-install -d ${disk} ${release} -i /etc/lokomotive/node.ign`,
      "systemctl --no-block reboot",
    ]);
  }

  async function assertLeftAlone(variant: keyof typeof variants, file: string, result: string, message: RegExp) {
    const before = await diskDigest(file);
    const run = await runAs(variant);
    assert.match(run.log, message);
    assert.deepEqual([run.result, run.calls], [result, []]);
    assert.equal(await diskDigest(file), before);
  }

  before("boot the installer", async () => {
    await installDebian(["e2fsprogs", "fdisk"], lab.log);
    const machines = Object.entries(variants).map(([name, own], index) => [
      name,
      { mac: mac.replace(/1$/, String(index + 1)), address: `10.30.0.${11 + index}`, ...own },
    ]);
    read = await render(path.join(lab.folder, "rendered"), {
      bareMetal: { apiEndpoint: "10.30.0.11", bootUrl: "http://boot.lab.test", mirrorUrl: "http://mirror.lab.test" },
      controllers: { machines: Object.fromEntries(machines.slice(0, 1)) },
      workerPools: { general: { machines: Object.fromEntries(machines.slice(1)) } },
    });
    const { fabric } = lab.rack;
    target = disks.blank(fabric, "target");
    release = await disks.flatcar(fabric, "release");
    releaseDigest = await diskDigest(release);
    const image = await prepareCloudImage(undefined, lab.log);
    const options = { name: "installer", address: "10.20.0.50/24", mac, image };
    machine = await EmulatedMachine.start(
      fabric,
      { ...options, userData: withStandIns(installerOf("first")) },
      lab.log,
    );
    await machine.exec(["true"]);
    await attach(release, "release");
    await machine.qemu.attachDisk(target, "target");
  });

  afterEach(async function () {
    if (this.currentTest.state !== "failed") return;
    const journal = await machine.exec(["journalctl", "--no-pager"]).catch(String);
    writeFileSync(path.join(lab.folder, "installer.log"), `${machine.qemu.console()}\n${journal}`);
  });

  it("installs on a blank disk at boot, with the node's config, though another disk holds Flatcar", async () => {
    await waitFor("the installer to end", patience, async () => {
      const property = "--property=ExecMainExitTimestampMonotonic";
      return (await machine.exec(["systemctl", "show", "--value", property, "installer.service"])) !== "0";
    });
    await assertInstalled(await outcome(), "target");
    const installed = await shell(
      'mount -o ro "$1-part2" /mnt; sha256sum </mnt/config.ign; umount /mnt',
      byId("target"),
    );
    assert.equal(installed, `${createHash("sha256").update(read("boot/ignition/first.ign")).digest("hex")}  -`);
  });

  it("leaves the installed disk alone, byte for byte", () =>
    assertLeftAlone("first", target, "success", /holds Flatcar already/));

  it("reinstalls when asked, and only once", async () => {
    await assertInstalled(await runAs("again"), "target");
    await assertLeftAlone("again", target, "success", /holds Flatcar already/);
  });

  for (const [index, content] of ["another system's partitions", "a file system", "data with no signature"].entries()) {
    it(`leaves a disk with ${content} alone, byte for byte`, async () => {
      if (index > 0) await machine.qemu.detachDisk("foreign");
      await shell("while [[ -e $1 ]]; do sleep 0.2; done", byId("foreign"));
      const file = await disks[content](lab.rack.fabric, `foreign-${index}`);
      await attach(file, "foreign");
      await assertLeftAlone("foreign", file, "exit-code", /holds data, and is left alone/);
    });
  }

  it("wipes such a disk when asked", async () => assertInstalled(await runAs("wipe"), "foreign"));

  it("never wrote to the other disk that holds Flatcar", async () => {
    assert.equal(await diskDigest(release), releaseDigest);
  });

  it("has a unit in which systemd finds no fault", async () => {
    assert.equal(await shell("systemd-analyze verify /etc/systemd/system/installer.service 2>&1"), "");
  });

  it("has network files with which networkd puts the address on a VLAN over a bond", async () => {
    await shell("ip address flush eth0; ip link set eth0 down; systemctl start systemd-networkd.service");
    await waitFor("the address", { seconds: 90, intervalSeconds: 2 }, async () => {
      const links = JSON.parse(await machine.exec(["ip", "-json", "-details", "address"]));
      const link = (name: string) => links.find(({ ifname }) => ifname === name);
      assert.equal(link("eth0").master, "bond0");
      assert.deepEqual([link("vlan40").link, link("vlan40").linkinfo.info_data.id], ["bond0", 40]);
      const addressed = links.filter(({ addr_info }) => addr_info.some(({ local }) => local === "10.30.0.11"));
      assert.deepEqual(
        addressed.map(({ ifname }) => ifname),
        ["vlan40"],
      );
      return true;
    });
  });
});
