import { createReadStream } from "node:fs";
import path from "node:path";
import execa from "execa";
import { cachedFolder, Progress } from "../tools";
import { Fabric } from "./fabric";
import { digestOf, prepareDebianRoot } from "./root-file-system";

const host = "downloads.lab.test";

export interface Download {
  url: string;
  sha256: string;
  file: string;
}

/** Debian's build of the CNI plugins, packed as upstream packs its release. */
export async function prepareCniPlugins(progress?: Progress): Promise<Download> {
  const plugins = path.join(await prepareDebianRoot(progress), "usr/lib/cni");
  const names = ["./bridge", "./host-local", "./loopback", "./portmap"];
  const folder = await cachedFolder("cni-plugins", [plugins, names], async (folder) => {
    await execa("mkdir", [folder]);
    await execa("tar", ["--create", "--gzip", "--file", path.join(folder, "plugins.tgz"), "-C", plugins, ...names]);
  });
  const file = path.join(folder, "plugins.tgz");
  return { url: `https://${host}/cni-plugins-linux-amd64.tgz`, sha256: digestOf(file), file };
}

/** Serves these files to machines, and returns the server's address. */
export function serveDownloads(fabric: Fabric, downloads: Download[]): Promise<string> {
  return fabric.serve({ names: [host] }, (request, response) => {
    const download = downloads.find(({ url }) => url === `https://${host}${request.url}`);
    if (download) createReadStream(download.file).pipe(response);
    else response.writeHead(404).end();
  });
}
