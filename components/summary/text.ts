// The summary, as a preview prints it.
import { type Change, listed } from "./changes";

export interface Entry extends Change {
  /** The pool's place in the arguments. */
  path: string;
  /** Set for a machine: its name, and how many of its pool change at once. */
  machine?: { name: string; atOnce: number };
}

function headingOf(alike: Entry[], ofPool: Entry[]): string {
  const [{ path, machine, actions }] = alike;
  if (machine === undefined) return path;
  const names = listed(alike.map((entry) => entry.machine!.name));
  if (alike.length === 1) return `${path}: ${names}`;
  const share = alike.length === ofPool.length ? `all ${alike.length}` : `${alike.length} of ${ofPool.length}`;
  const isTogether = /^(joins|RESTORES)/.test(actions[0].text);
  return `${path}: ${share} (${names}), ${isTogether ? "together" : `${machine.atOnce} at a time`}. Each`;
}

/** Machines of one pool that change alike stand together. Undefined if nothing changes. */
export function summaryText(entries: Entry[]): string | undefined {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries.filter(({ actions }) => actions.length > 0)) {
    const key = JSON.stringify([entry.path, entry.actions, entry.because]);
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)!
      .push(entry);
  }
  const lines = [...groups.values()].flatMap((alike) => {
    const [{ path, actions, because }] = alike;
    return [
      `  ${headingOf(
        alike,
        entries.filter((entry) => entry.path === path),
      )}`,
      ...actions.map(({ text, isLoud }) => `    ${isLoud ? "!" : "-"} ${text}`),
      ...(because.length > 0 ? [`    because of ${listed(because)}`] : []),
    ];
  });
  return lines.length > 0 ? ["What this update does to the nodes:", ...lines].join("\n") : undefined;
}
