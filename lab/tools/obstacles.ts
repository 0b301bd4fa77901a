import execa from "execa";
import { findCondaInstaller } from "./conda";
import { findProgram, isRoot } from "./programs";

/** Why `pulumi up` against local AWS cannot run on this machine, or undefined if it can. */
export function whyNoEngine(): string | undefined {
  if (process.platform !== "linux" || process.arch !== "x64") {
    return `the lab needs Linux on x64, and this is ${process.platform} on ${process.arch}`;
  }
  if (!findCondaInstaller()) {
    return "the lab installs Pulumi and local AWS from conda-forge, and none of micromamba, mamba and conda is on PATH";
  }
  const missing = ["bash", "flock", "setpriv"].filter((name) => !findProgram(name));
  if (missing.length > 0) return `the lab needs ${missing.join(" and ")}, not found on PATH`;
  return undefined;
}

/** Why nodes cannot boot on this machine, or undefined if they can. */
export async function whyNoNodes(): Promise<string | undefined> {
  const noEngine = whyNoEngine();
  if (noEngine) return noEngine;
  if (!isRoot()) return "nodes need root, to make their namespaces and cgroups";
  if (!findProgram("apt-get")) return "nodes are built from Debian's packages, and this machine has no apt-get";
  const namespaces = await execa("unshare", ["--user", "--net", "--mount", "true"], { reject: false });
  if (namespaces.failed) return `nodes run in user namespaces, which this machine refuses (${namespaces.stderr})`;
  const cgroups = await execa("findmnt", ["--types", "cgroup2", "--options", "rw"], { reject: false });
  if (cgroups.failed) return "nodes need a writable cgroup2 hierarchy, and none is mounted";
  return undefined;
}
