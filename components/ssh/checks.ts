// What is wrong only in combination, on the platforms whose machines are reached over SSH.
import { checkCapacity, when } from "../cluster/checks";
import { plainPart } from "../cluster/read";
import { allPools, type PoolsSpec } from "../cluster/schema";
import type { Findings, Problem } from "../problems";
import { machinesOf } from "./machines";

/** Each value after the first of its kind. */
export function repeats(values: { path: string; value?: string }[]): Problem[] {
  const firsts = new Map<string | undefined, string>();
  return values.flatMap(({ path, value }) => {
    const first = firsts.get(value);
    if (first === undefined) firsts.set(value, path);
    return when(value !== undefined && first, path, `${value} is also at ${first}. Give each machine its own`);
  });
}

export function checkMachines(spec: PoolsSpec, platform: string, hasOwnKey: boolean): Findings {
  const machines = machinesOf(spec);
  const controllers = Object.keys(spec.controllers.machines ?? {}).length;
  const problems = [
    ...repeats(machines.map(({ path, name }) => ({ path, value: name }))),
    ...when(
      spec.controllers.machines && ![1, 3, 5].includes(controllers),
      "controllers.machines",
      `has ${controllers}. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety`,
    ),
    ...allPools(spec).flatMap(([path, { count, machines: listed }]) =>
      when(
        listed && count !== undefined && count !== Object.keys(listed).length,
        `${path}.count`,
        `${count} is not the number of its machines. Remove it`,
      ),
    ),
    ...when(
      hasOwnKey && plainPart(spec.sshKeys)?.length === 0,
      `${platform}.sshPrivateKey`,
      "is given, but sshKeys is empty, so no machine would let it in. Add its public half to sshKeys",
    ),
    ...checkCapacity(spec.network, machines.length),
  ];
  const warnings = machines.flatMap(({ path, own }) =>
    when(
      own.hostKey === undefined,
      `${path}.hostKey`,
      "is not set, so whatever answers at the machine's address is given its keys. Set it to the machine's SSH host key",
    ),
  );
  return { problems, warnings };
}
