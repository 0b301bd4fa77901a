import type { Member, Pool } from "../../spec/roster";

export const atOnceIn = (pool: Pool): number => (pool.role === "worker" && pool.maxUnavailable) || 1;

/**
 * Makes a step for each worker, pool after pool, so that at most `maxUnavailable` of a pool run at once.
 * @param make Is given the steps that the new one must wait for.
 * @returns Every step, and those after which all have run.
 */
export function inLanes<Worker, Step>(
  workers: Worker[],
  machineOf: (worker: Worker) => Member,
  first: Step[],
  make: (worker: Worker, earlier: Step[]) => Step,
): { made: Step[]; last: Step[] } {
  const made: Step[] = [];
  let last = first;
  for (const pool of new Set(workers.map((worker) => machineOf(worker).pool))) {
    const lanes: Step[] = [];
    for (const [index, worker] of workers.filter((each) => machineOf(each).pool === pool).entries()) {
      const lane = index % atOnceIn(pool);
      lanes[lane] = make(worker, lane in lanes ? [lanes[lane]] : last);
      made.push(lanes[lane]);
    }
    last = lanes;
  }
  return { made, last };
}
