import type { PoolSpec, PoolsSpec } from "../cluster/schema";
import { slug } from "../engine/naming";
import { sortedEntries } from "../text";
import { type MachineSpec, MOST_MACHINES } from "./schema";

/** One machine of a cluster off AWS. */
export interface Machine {
  name: string;
  /** Its pool's name. A controller has none. */
  poolName?: string;
  poolPath: string;
  path: string;
  pool: PoolSpec;
  own: MachineSpec;
}

function machinesIn(pool: PoolSpec, poolName?: string): Machine[] {
  const poolPath = poolName === undefined ? "controllers" : `workerPools.${poolName}`;
  const counted = Array.from({ length: pool.count ?? 1 }, (_, index): [string, MachineSpec] => [
    `${slug(poolName ?? "controller", 30)}-${index}`,
    { labels: {}, snippets: [] },
  ]);
  return (pool.machines ? sortedEntries(pool.machines) : counted).map(([name, own]) => {
    const step = /^[\w-]+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
    return { name, poolName, poolPath, path: `${poolPath}.machines${step}`, pool, own };
  });
}

export function countMachines({ controllers, workerPools }: PoolsSpec): number {
  return [controllers, ...Object.values(workerPools)]
    .map(({ machines, count = 1 }) => (machines ? Object.keys(machines).length : count))
    .reduce((sum, size) => sum + size);
}

/** The controllers and then each pool, all by name: a machine's place in the program means nothing. */
export function machinesOf(spec: PoolsSpec): Machine[] {
  // So many are refused, and no check should spend time on each.
  if (countMachines(spec) > MOST_MACHINES) return machinesIn(spec.controllers);
  return [
    ...machinesIn(spec.controllers),
    ...sortedEntries(spec.workerPools).flatMap(([name, pool]) => machinesIn(pool, name)),
  ];
}

export const isController = (machine: Machine): boolean => machine.poolName === undefined;
