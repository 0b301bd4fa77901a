import { readFileSync } from "node:fs";
import path from "node:path";
import { ClusterArguments, withMachineArguments } from "../nodes";

/** Adds what a cluster on the lab's cloud needs to its arguments, through extension points that every user has. */
export function withLabArguments(cluster: ClusterArguments): Promise<ClusterArguments> {
  const volume = readFileSync(path.join(__dirname, "volume.bu"), "utf8");
  const controllers = { ...cluster.controllers, snippets: [volume, ...(cluster.controllers?.snippets ?? [])] };
  return withMachineArguments({ ...cluster, controllers });
}
