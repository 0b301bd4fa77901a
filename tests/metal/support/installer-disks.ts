import { closeSync, openSync, writeSync } from "node:fs";
import execa from "execa";
import { Fabric, systemPath } from "../../../lab/nodes";
import { blankDisk } from "../../../lab/qemu";

const megabytes = 24;
const run = (program: string, args: string[], input = "") => execa(program, args, { input, env: { PATH: systemPath } });

/** Ways to make a disk image, by what is on it. */
export const disks = {
  blank: (fabric: Fabric, name: string) => blankDisk(fabric, name, megabytes),

  /** The two of Flatcar's partitions that the installer looks for. */
  async flatcar(fabric: Fabric, name: string) {
    const file = disks.blank(fabric, name);
    await run("sfdisk", [file], "label: gpt\nstart=1MiB,size=8MiB,name=USR-A\nstart=9MiB,size=8MiB,name=OEM\n");
    await run("mkfs.ext4", ["-q", "-F", "-L", "OEM", "-E", `offset=${9 * 2 ** 20}`, file, "8M"]);
    return file;
  },

  async "another system's partitions"(fabric: Fabric, name: string) {
    const file = disks.blank(fabric, name);
    await run("sfdisk", [file], "label: gpt\nname=root\n");
    return file;
  },

  async "a file system"(fabric: Fabric, name: string) {
    const file = disks.blank(fabric, name);
    await run("mkfs.ext4", ["-q", "-F", file]);
    return file;
  },

  "data with no signature"(fabric: Fabric, name: string) {
    const file = disks.blank(fabric, name);
    const descriptor = openSync(file, "r+");
    writeSync(descriptor, "somebody's records", 2 ** 20);
    closeSync(descriptor);
    return file;
  },
};
