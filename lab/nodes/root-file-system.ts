import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { cachedFolder, installDebian, installIgnition, Progress } from "../tools";
import { firstHostId, script } from "./paths";

/** What Flatcar also has. */
const nodePackages = [
  ...["systemd", "systemd-sysv", "dbus", "docker.io", "containerd", "openssh-server", "sudo", "ca-certificates"],
  ...["curl", "jq", "openssl", "gawk", "procps", "e2fsprogs", "iptables", "iproute2", "conntrack"],
  ...["iputils-arping", "nftables"],
];
/** What goes into images and downloads only, and is removed from a node. */
const imagePackages = ["containernetworking-plugins", "busybox-static", "catatonit"];

/** An ordinary Debian 12 tree, owned by the machine's root: the source of the nodes' root and of the images. */
export function prepareDebianRoot(progress?: Progress): Promise<string> {
  const packages = [...nodePackages, ...imagePackages];
  return cachedFolder("debian-root", packages, async (folder) => {
    await installDebian(["mmdebstrap"], progress);
    progress?.("Building the nodes' root file system from Debian's packages");
    const options = ["--variant=minbase", `--include=${packages.join(",")}`, "--dpkgopt=force-unsafe-io"];
    const unwanted = ["doc", "man", "locale"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*/*`);
    // In namespaces of its own, an interrupted build leaves no mount and no process.
    const contained = ["--pdeathsig", "KILL", "unshare", "--mount", "--pid", "--mount-proc", "--kill-child"];
    await execa("setpriv", [...contained, "mmdebstrap", ...options, ...unwanted, "bookworm", folder]);
  });
}

/** The tree that every machine starts from: Debian made to look like Flatcar, with owners shifted. */
export async function prepareNodeRoot(progress?: Progress): Promise<string> {
  const [debian, { ignition }] = await Promise.all([prepareDebianRoot(progress), installIgnition(progress)]);
  const overlay = path.join(__dirname, "root");
  const builder = script("build-root");
  return cachedFolder("node-root", [debian, ignition, digestOf(overlay), digestOf(builder)], async (folder) => {
    await execa(builder, [debian, overlay, ignition, folder, String(firstHostId)]);
  });
}

/** A hash of a file, or of the names and contents of all that is in a folder. */
export function digestOf(entry: string): string {
  const hash = createHash("sha256");
  if (!statSync(entry).isDirectory()) return hash.update(readFileSync(entry)).digest("hex");
  for (const name of readdirSync(entry).sort()) hash.update(name).update(digestOf(path.join(entry, name)));
  return hash.digest("hex");
}
