import assert from "node:assert/strict";
import { StubbedMachine } from "../support/stubbed-machine";

const GB = 1e9;
const disk = (name: string, size: number, more = {}) => ({
  ...{ name: `/dev/${name}`, type: "disk", size, rm: false, ro: false },
  ...{ tran: "sata", wwn: null, serial: name, mountpoint: null, ...more },
});
const NEVER_TOUCHED = [
  disk("stick", 16 * GB, { tran: "usb" }),
  disk("card", 16 * GB, { rm: true }),
  disk("lun", 16 * GB, { tran: "iscsi" }),
  disk("sr0", 16 * GB, { type: "rom" }),
  disk("zram0", 16 * GB),
  disk("mounted", 16 * GB, { children: [{ mountpoint: "/mnt" }] }),
];

describe("the installer's choice of disks", () => {
  const machine = new StubbedMachine();

  /** Every disk is blank, but for the one that holds Flatcar. Their device files lead to no driver. */
  async function install(disks, settings: string, holdsFlatcar = "none") {
    const blockdevices = [...NEVER_TOUCHED, ...disks];
    machine.stub({
      lsblk: `if [[ $1 == --json ]]; then echo '${JSON.stringify({ blockdevices })}'; else echo "\${!#}"; echo "\${!#}1"; fi`,
      blkid: `[[ $* == *USR-A*/dev/${holdsFlatcar}1* ]] || exit 2; echo found`,
      ...{ udevadm: "", dd: "", cmp: "", wipefs: "", "flatcar-install": "", systemctl: "" },
    });
    const devices = blockdevices.map(({ name }) => `mknod ${name} b 0 0;`).join("");
    const release = ["CHANNEL", "VERSION", "BOARD", "MIRROR"].map((name) => `FLATCAR_${name}=x`).join(" ");
    const { calls, error } = await machine.run(
      `${devices} env ${release} REINSTALL=0 WIPE_OTHER_DISKS=false ${settings} install-flatcar`,
      { noted: /^(wipefs|flatcar-install|after-install|systemctl)/ },
    );
    return { error, calls: calls.map((call) => call.replace(/ -C .*| --\S+/g, "")) };
  }

  it("takes the smallest fixed disk that Flatcar fits on, and of equal ones the same at every boot", async () => {
    const disks = [
      disk("sda", 500 * GB),
      disk("sdb", 120 * GB, { serial: "2" }),
      disk("sdc", 120 * GB, { serial: "1" }),
    ];
    const { calls } = await install([...disks, disk("tiny", 8 * GB)], "INSTALL_DISK=smallest");
    assert.deepEqual(calls, ["flatcar-install -d /dev/sdc", "systemctl reboot"]);
  });

  it("makes no second installation after a smaller disk was added", async () => {
    assert.deepEqual(await install([disk("sda", 500 * GB), disk("sdb", 120 * GB)], "INSTALL_DISK=smallest", "sda"), {
      error: "error: /dev/sda holds Flatcar, but /dev/sdb is the smallest disk. Name one in installDisk",
      calls: [],
    });
  });

  it("says so if no disk will do", async () => {
    assert.match((await install([], "INSTALL_DISK=smallest")).error, /there is no fixed disk of 10 GB or more/);
  });

  const wiping = "INSTALL_DISK=/dev/sda WIPE_OTHER_DISKS=true";

  it("erases the other fixed disks when told to, their partitions first", async () => {
    const { calls } = await install([disk("sda", 500 * GB), disk("sdb", GB)], wiping);
    assert.deepEqual(calls, ["wipefs /dev/sdb1 /dev/sdb", "flatcar-install -d /dev/sda", "systemctl reboot"]);
  });

  it("erases nothing on a network boot that installs nothing", async () => {
    assert.deepEqual(await install([disk("sda", 500 * GB), disk("sdb", GB)], wiping, "sda"), { error: "", calls: [] });
  });

  it("runs a snippet's after-install before the reboot", async () => {
    machine.write("/opt/bin/after-install", '#!/bin/sh\necho "after-install $1" >>/calls\n');
    const { calls } = await install([disk("sda", 500 * GB)], "INSTALL_DISK=/dev/sda");
    assert.deepEqual(calls.slice(1), ["after-install /dev/sda", "systemctl reboot"]);
  });
});
