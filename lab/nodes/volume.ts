import { chownSync, mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import { Fabric } from "./fabric";
import { Machine } from "./machine";
import { firstHostId, volumesFolder } from "./paths";

/**
 * A disk that outlives machines. A user namespace can neither format nor mount a block device, so it is a folder,
 * which moves into the machine that it is attached to.
 */
export class Volume {
  /** Where the host finds its files now. */
  folder: string;
  machine?: Machine;
  private readonly shelf: string;

  constructor(
    fabric: Fabric,
    readonly serial: string,
  ) {
    this.folder = this.shelf = path.join(fabric.sandbox.folder, "volumes", serial);
    mkdirSync(this.shelf, { recursive: true });
    chownSync(this.shelf, firstHostId, firstHostId);
  }

  /** Works on a running machine too. `undefined` detaches the volume; do that before removing its machine. */
  attachTo(machine: Machine | undefined): void {
    const folder = machine ? machine.hostPath(path.join(volumesFolder, this.serial)) : this.shelf;
    renameSync(this.folder, folder);
    this.folder = folder;
    this.machine = machine;
  }
}
