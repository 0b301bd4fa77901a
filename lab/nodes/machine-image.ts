import { createReadStream, mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import { cachedFolder, cachePath, Progress } from "../tools";
import { Fabric } from "./fabric";
import { ContainerImage, writeImageArchive } from "./image-archive";
import { Machine, MachineImage } from "./machine";
import { digestOf, prepareDebianRoot, prepareNodeRoot } from "./root-file-system";

const loadCommands = {
  docker: ["docker", "load"],
  containerd: ["ctr", "--namespace=k8s.io", "images", "import", "-"],
};

/** What machines boot from, with these container images already loaded, since no registry can be reached. Cached. */
export async function prepareMachineImage(images: ContainerImage[], progress?: Progress): Promise<MachineImage> {
  const debianRoot = await prepareDebianRoot(progress);
  const root = await prepareNodeRoot(progress);
  const store = await cachedFolder("image-store", [debianRoot, ...images.map(recipeOf)], async (folder) => {
    progress?.(`Building ${images.length} container images`);
    const fabric = await Fabric.start(progress);
    try {
      const machine = await Machine.create(fabric, { name: "loader", address: "10.0.0.2/24", image: { root } });
      machine.powerOn();
      await machine.waitForSystemd().catch((error: Error) => {
        throw new Error(`${error.message}\n${machine.console()}`);
      });
      await machine.exec(["systemctl", "start", "docker.service"]);
      for (const [runtime, load] of Object.entries(loadCommands)) {
        const wanted = images.filter((image) => image.runtime === runtime);
        if (wanted.length === 0) continue;
        const archive = await writeImageArchive(wanted, debianRoot, path.join(fabric.sandbox.folder, runtime));
        await machine.exec(load, { input: createReadStream(archive), timeoutSeconds: 600 });
      }
      await machine.shutDown();
      mkdirSync(folder);
      for (const name of Object.keys(loadCommands)) {
        renameSync(machine.hostPath(`/var/lib/${name}`), path.join(folder, name));
      }
    } finally {
      await fabric.stop();
    }
  });
  return { root, store };
}

/** A file in the cache is known by its path, and any other by its content. */
function recipeOf(image: ContainerImage): unknown {
  const identify = (source: string): string => (source.startsWith(cachePath()) ? source : digestOf(source));
  const layers = image.layers.map(({ files = {}, ...rest }) => ({
    ...rest,
    files: Object.entries(files).map(([name, source]) => [name, identify(source)]),
  }));
  return { ...image, layers };
}
