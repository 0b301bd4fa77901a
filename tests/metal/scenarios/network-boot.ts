import assert from "node:assert/strict";
import { createReadStream, writeFileSync } from "node:fs";
import path from "node:path";
import { Fabric, waitFor } from "../../../lab/nodes";
import { prepareKernel, Qemu } from "../../../lab/qemu";
import { MetalCluster } from "../support/metal-cluster";

const release = ["/current/flatcar_production_pxe.vmlinuz", "/current/flatcar_production_pxe_image.cpio.gz"];

/** A mirror of Flatcar's releases, with Debian's kernel and an initrd of zeros. Returns its URL. */
export async function serveMirror(fabric: Fabric, requests: string[]): Promise<string> {
  const address = await fabric.serve({ names: [], tls: false }, async (request, response) => {
    requests.push(request.url);
    if (request.url === release[0]) createReadStream((await prepareKernel()).image).pipe(response);
    else if (request.url === release[1]) response.end(Buffer.alloc(4096));
    else response.writeHead(404).end();
  });
  return `http://${address}`;
}

/** For a cluster whose `bootUrl` is a store, whose `mirrorUrl` is `serveMirror`'s, and whose console is ttyS0. */
export function networkBoot(cluster: MetalCluster, mirrorRequests: string[]): void {
  before(async () => {
    await prepareKernel(cluster.log);
    await cluster.rack.serveNetworkBoot(`${cluster.args.bareMetal.bootUrl}/boot.ipxe`);
  });

  for (const pool of ["controllers", "workers"]) {
    it(`boots one of the ${pool} into its own installer`, async () => {
      const { controllers, workerPools, bareMetal } = cluster.args;
      const { machines } = pool === "controllers" ? controllers : workerPools.general;
      const [name] = Object.keys(machines);
      // QEMU takes the machine's place on the network.
      await cluster.machine(name).cutPower();
      mirrorRequests.length = 0;
      const args = ["-machine", "graphics=off", "-boot", "n"];
      const options = { name, mac: machines[name].mac, cpus: 1, memoryMegabytes: 256, args, progress: cluster.log };
      const qemu = await Qemu.start(cluster.rack.fabric, options);
      try {
        const [, commandLine] = await waitFor("the kernel to start", { seconds: 120 }, () =>
          /\] Command line: (.*)\r?\n/.exec(qemu.console()),
        );
        assert.deepEqual(commandLine.trim().split(" "), [
          "initrd=flatcar_production_pxe_image.cpio.gz",
          "flatcar.first_boot=1",
          `ignition.config.url=${bareMetal.bootUrl}/ignition/${name}.install.ign`,
          "console=ttyS0",
        ]);
        assert.deepEqual(mirrorRequests, release);
      } finally {
        writeFileSync(path.join(cluster.folder, `${name}-ipxe.log`), qemu.console());
        await qemu.cutPower();
      }
    });
  }
}
