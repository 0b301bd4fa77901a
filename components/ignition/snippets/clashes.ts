import type { Problem } from "../../input/problems";
import { IGNITION_VERSION, mergeIgnition, type IgnitionConfig } from "..";
import { entriesOf, isWithin, realPath, type Entry } from "./paths";
import { checkMerged } from "./rules";
import { escapePath, UNIT_DIRECTORY, unitPaths } from "./units";

const ETCD_DIRECTORY = "/var/lib/etcd";

/** What the cluster itself puts on a node: its files and drop-ins, and the units that it needs running. */
interface Ours {
  paths: string[];
  units: string[];
}

/** Finds what shows only once these snippets, each valid alone, are merged in order on one node. */
export function checkSnippets(snippets: { path: string; config: IgnitionConfig }[], ours: Ours): Problem[] {
  const files = [...ours.paths.map(realPath), ...ours.units.map((unit) => `${UNIT_DIRECTORY}/${unit}`)];
  const written = new Set(
    snippets.flatMap(({ config }) => [
      ...(config.systemd?.units ?? []).flatMap(unitPaths),
      ...entriesOf(config).map(({ real }) => real),
    ]),
  );
  let merged: IgnitionConfig = { ignition: { version: IGNITION_VERSION } };
  let conflicts = new Map<string, string>();

  const problems = snippets.flatMap(({ path, config }) => {
    merged = mergeIgnition(merged, config);
    // A conflict is blamed on the snippet that brought it about, and forgotten if a later one settles it.
    conflicts = new Map(checkMerged(merged).map((fault) => [fault, conflicts.get(fault) ?? path]));
    const messages = [
      ...entriesOf(config).flatMap((entry) => refuseEntry(entry, files) ?? []),
      ...unitClashes(config, ours),
      ...hidingMounts(config, files, written),
    ];
    return messages.map((message) => ({ path, message }));
  });
  return [
    ...problems,
    ...[...conflicts].map(([fault, path]) => ({ path, message: `merged with the snippets before it, ${fault}` })),
  ];
}

function refuseEntry({ path, real, kind, overwrite }: Entry, files: string[]): string | undefined {
  const above = files.find((file) => isWithin(real, file));
  if (above === real) {
    return `${path} is written by the cluster itself; use another path, the matching argument or a drop-in`;
  }
  if (above) return `${path} is under ${above}, which the cluster writes as a file; use another path`;
  const below = [...files, ETCD_DIRECTORY].find((file) => isWithin(file, real));
  if (kind !== "directory") return below && `${path} cannot be a ${kind}: the cluster needs ${below}; use another path`;
  const deleted = isWithin(real, ETCD_DIRECTORY) ? "etcd's data" : below;
  return overwrite && deleted
    ? `overwriting the directory ${path} could delete ${deleted}; remove "overwrite"`
    : undefined;
}

function* unitClashes(config: IgnitionConfig, ours: Ours): Generator<string> {
  for (const { name, contents, mask, enabled, dropins = [] } of config.systemd?.units ?? []) {
    if (ours.units.includes(name) && contents !== undefined) {
      yield `${name} is the cluster's own unit and cannot be replaced; change it with "dropins"`;
    }
    if (ours.units.includes(name) && (mask || enabled === false)) {
      yield `${name} cannot be ${mask ? "masked" : "disabled"}: the node needs it`;
    }
    for (const dropin of dropins) {
      if (ours.paths.includes(`${UNIT_DIRECTORY}/${name}.d/${dropin.name}`)) {
        yield `${dropin.name} is the cluster's own drop-in for ${name}; use another name`;
      }
    }
  }
}

/** Ignition mounts a filesystem only while it runs, so what it writes there is gone unless a unit mounts it again. */
function* hidingMounts(config: IgnitionConfig, files: string[], written: Set<string>): Generator<string> {
  for (const { path } of config.storage?.filesystems ?? []) {
    const hidden = path && path !== "/" && files.find((file) => isWithin(file, path));
    if (hidden && !written.has(`${UNIT_DIRECTORY}/${escapePath(path)}.mount`)) {
      yield `the filesystem at ${path} would hold ${hidden}, but nothing mounts it at boot; add "with_mount_unit: true" or a mount unit`;
    }
  }
}
