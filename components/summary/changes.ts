// What an update does to one machine or pool, from what the last one left and what this one will.
import { ADD_ONS, FILES_ONLY, MANIFESTS, REBOOTS } from "../node/effects";
import { UNDELIVERED } from "../node/status";
import type { Report } from "../rollout/state";
import { REJOINS, type UpdateRecord } from "./record";

export interface Action {
  text: string;
  /** It takes something away: machines, objects, data or the API. */
  isLoud?: boolean;
}

export interface Change {
  actions: Action[];
  because: string[];
}

/** A record in which any part may not be known yet. An argument that is not has no digest. */
export type Wanted = Partial<Omit<UpdateRecord, "arguments">> & { arguments: Record<string, string | undefined> };

export interface Size {
  minSize: number;
  maxSize: number;
}

export interface Removal {
  path: string;
  size?: Size;
  names?: string[];
}

const MOST_NAMED = 6;

/** Such as `a, b and c`, or `a, b and 7 more`. */
export function listed(names: string[]): string {
  const shown =
    names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED - 1), `${names.length - MOST_NAMED + 1} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

const differing = (before: Wanted["arguments"] = {}, after: Wanted["arguments"] = {}): string[] =>
  Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key] || !(key in before));
const action = (isTaken: unknown, text: string, isLoud?: boolean): Action[] => (isTaken ? [{ text, isLoud }] : []);

/** The kinds that assets/scripts/manifest-objects.sh never deletes. */
const SPARED = /^(Namespace|CustomResourceDefinition|PersistentVolume(Claim)?|VolumeSnapshot(Content)?|Node) /;

function objectActions(before: Record<string, string> = {}, after: Record<string, string> = {}): Action[] {
  const changed = differing(before, after);
  const gone = changed.filter((name) => !(name in after));
  const groups: [string, string[], boolean?][] = [
    ["creates", changed.filter((name) => !(name in before))],
    ["updates", changed.filter((name) => name in before && name in after)],
    ["DELETES", gone.filter((name) => !SPARED.test(name)), true],
    ["leaves in the cluster, as it may hold data:", gone.filter((name) => SPARED.test(name))],
  ];
  return groups.flatMap(([verb, names, isLoud]) => action(names.length > 0, `${verb} ${listed(names)}`, isLoud));
}

export interface MachineState {
  isController: boolean;
  isOnlyController: boolean;
  isNew: boolean;
  isRestore: boolean;
  /** For a reason that the record may not show, such as `--replace`. */
  isReplaced?: boolean;
  isReinstalled?: boolean;
  osVersion?: string;
  report?: Report;
}

const RELOADS: Partial<Record<string, string>> = {
  "systemd-sysctl.service": "reloads the sysctls",
  "systemd-modules-load.service": "loads kernel modules",
  "host-firewall.service": "reloads the firewall",
};

function restartActions(effects: string[], { isController }: MachineState): Action[] {
  const named = new Set(effects.flatMap((effect) => /^restarts (.*)/.exec(effect)?.[1] ?? []));
  // Each of these takes the next with it.
  if (named.has("containerd")) named.add("docker");
  if (named.has("docker")) for (const name of isController ? ["etcd", "kubelet"] : ["kubelet"]) named.add(name);
  const restarted = [...named].filter((name) => !RELOADS[name]).sort();
  return [
    ...action(restarted.length > 0, `restarts ${listed(restarted)}`),
    ...[...named].flatMap((name) => action(RELOADS[name], RELOADS[name]!)),
  ];
}

function inPlaceActions(before: UpdateRecord | undefined, after: Wanted, state: MachineState): Action[] {
  const running = state.report?.configHash ?? before?.hash;
  if (after.hash === undefined)
    return action(true, "takes files that are known only during the update, such as renewed certificates");
  if (after.hash === running) return [];
  if (running === undefined) return action(true, "may change: it has not said how it is");
  if (before?.hash !== running)
    return action(true, "takes a new config. No earlier update has recorded the present one, so see --diff");
  const effects = differing(before.effects, after.effects);
  const reboots = effects.includes(REBOOTS) || before.kernel?.some((name) => !after.kernel?.includes(name));
  const actions = [
    ...action(
      effects.includes(REJOINS) && after.effects?.[REJOINS],
      "SETS ITS etcd DATA ASIDE, and rejoins as a new member",
      true,
    ),
    ...(reboots
      ? action(true, "reboots, since this change of its files takes effect only at boot")
      : restartActions(effects, state)),
    ...action(effects.includes(ADD_ONS), "applies the add-ons"),
    ...(effects.includes(MANIFESTS) ? objectActions(before.objects, after.objects) : []),
  ];
  return actions.length > 0 ? actions : action(true, `${FILES_ONLY}, and restarts nothing that serves`);
}

export function machineChange(before: UpdateRecord | undefined, after: Wanted, state: MachineState): Change {
  const { isController, report, osVersion } = state;
  if (state.isNew || (report?.stage === UNDELIVERED && !state.isRestore))
    return { actions: action(true, "joins the cluster"), because: [] };
  const isReplaced = state.isReplaced || (before?.machine !== undefined && before.machine !== after.machine);
  const inPlace =
    isReplaced || state.isReinstalled
      ? objectActions(before?.objects, after.hash ? after.objects : before?.objects)
      : inPlaceActions(before, after, state);
  const type = before?.instanceType ?? report?.instanceType;
  const rebootsInto = osVersion && report?.osVersion && report.osVersion !== osVersion;
  const actions = [
    ...action(
      state.isRestore && isController,
      "RESTORES etcd: the whole cluster goes back to the time of that data",
      true,
    ),
    ...action(state.isReinstalled, "IS WIPED, and installed again", true),
    ...action(isReplaced, "is replaced by a new instance, which keeps the etcd volume"),
    ...action(
      !isReplaced && type && type !== after.instanceType && after.instanceType,
      `stops, and starts again as ${after.instanceType}`,
    ),
    ...action(!isController && (rebootsInto || (inPlace.length > 0 && !state.isReinstalled)), "is drained first"),
    ...inPlace.filter(({ text }) => !(state.isRestore && text.startsWith(FILES_ONLY))),
    ...action(before?.keys !== undefined && before.keys !== after.keys, "replaces its SSH keys"),
    ...action(rebootsInto, `reboots from Flatcar ${report?.osVersion} into ${osVersion}`),
  ];
  const stopsApi = actions.some(({ text }) =>
    /^(is replaced|stops|reboots|restarts .*\b(etcd|kube-apiserver)\b)/.test(text),
  );
  return {
    actions: [
      ...actions,
      ...action(stopsApi && state.isOnlyController, "THE API IS DOWN meanwhile, as there is no other controller", true),
    ],
    because: before ? differing(before.arguments, after.arguments) : [],
  };
}

export function workersOf({ minSize, maxSize }: Size): string {
  return `${minSize === maxSize ? minSize : `${minSize} to ${maxSize}`} worker${maxSize === 1 && minSize === 1 ? "" : "s"}`;
}

export interface PoolState {
  path: string;
  size: Size;
  atOnce: number;
  isNew: boolean;
  /** Its launch template gets a new version, for a reason that the record may not show. */
  isReplaced: boolean;
}

export function poolChange(
  before: UpdateRecord | undefined,
  after: Wanted,
  { path, size, atOnce, ...state }: PoolState,
): Change {
  if (state.isNew) return { actions: action(true, `is created, with ${workersOf(size)}`), because: [] };
  const old = { minSize: before?.minSize ?? size.minSize, maxSize: before?.maxSize ?? size.maxSize };
  const kept = { minSize: Math.min(old.minSize, size.minSize), maxSize: Math.min(old.maxSize, size.maxSize) };
  const isReplaced = (state.isReplaced || (before !== undefined && before.hash !== after.hash)) && kept.maxSize > 0;
  const isFixed = [old, size].every(({ minSize, maxSize }) => minSize === maxSize);
  const isResized = old.minSize !== size.minSize || old.maxSize !== size.maxSize;
  const resize = `from ${workersOf(old)} to ${workersOf(size)}`;
  const loss = isFixed ? `DRAINS AND TERMINATES ${old.maxSize - size.maxSize}` : "DRAINS AND TERMINATES any above that";
  const sizeArguments = isFixed
    ? ["count"]
    : (["minSize", "maxSize"] as const).filter((name) => old[name] !== size[name]);
  return {
    actions: [
      ...action(isResized && size.maxSize < old.maxSize, `shrinks ${resize}, and ${loss}`, true),
      ...action(isResized && size.maxSize >= old.maxSize, `goes ${resize}`),
      ...action(
        isReplaced,
        kept.maxSize === 1
          ? "replaces its worker, which is drained once the new one is Ready"
          : `replaces its ${workersOf(kept)}, ${atOnce} at a time. Each is drained once a new one is Ready`,
      ),
    ],
    because: [
      ...(isResized ? sizeArguments.map((name) => `${path}.${name}`) : []),
      ...(isReplaced && before ? differing(before.arguments, after.arguments) : []),
    ],
  };
}

export function removalChange({ size, names = [] }: Removal): Change {
  const text = size
    ? `IS DELETED, which drains and terminates its ${workersOf(size)}`
    : `DRAINS AND REMOVES ${listed(names)}`;
  return { actions: action(true, text, true), because: [] };
}
