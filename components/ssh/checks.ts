// What is wrong only in combination, on the platforms whose machines are reached over SSH.
import type * as pulumi from "@pulumi/pulumi";
import { overlaps } from "../addresses";
import { checkCapacity, when } from "../cluster/checks";
import { keyLines } from "../cluster/node-fields";
import { plainPart } from "../cluster/read";
import { snippetsAt } from "../cluster/resolve";
import { allPools, type PoolsSpec } from "../cluster/schema";
import type { Findings, Problem } from "../problems";
import { authorizedKeys, publicHalfOf } from "./login";
import { countMachines, type Machine, machinesOf } from "./machines";
import { MOST_MACHINES } from "./schema";

/** Each value after the first of its kind. */
export function repeats(values: { path: string; value?: string }[]): Problem[] {
  const firsts = new Map<string | undefined, string>();
  return values.flatMap(({ path, value }) => {
    const first = firsts.get(value);
    if (first === undefined) firsts.set(value, path);
    return when(value !== undefined && first, path, `${value} is also at ${first}. Give each machine its own`);
  });
}

export function checkPrivateAddress(platform: string, cidrs: string[], owner: string, address: string): Problem[] {
  return when(
    !cidrs.some((cidr) => overlaps(cidr, `${address}/32`)),
    `${platform}.privateCidrs`,
    `${JSON.stringify(cidrs)} does not hold ${address}, so the firewall would shut ${owner} out. Add its network`,
  );
}

/** Undefined while any part is an Output: the checks run again once it resolves. */
function plainList(list: pulumi.Input<pulumi.Input<string>[]>): string[] | undefined {
  const entries = plainPart(list)?.map(plainPart<string>);
  return entries?.every((entry) => entry !== undefined) ? entries : undefined;
}

/** Keys change in place, so a machine without Pulumi's would never take another change. */
function checkOwnKey(spec: PoolsSpec, machines: Machine[], path: string, privateKey: string): Problem[] {
  const publicHalf = publicHalfOf(privateKey);
  if (publicHalf === undefined) return [{ path, message: "cannot be read. Give the whole key, with no passphrase" }];
  const data = publicHalf.split(" ")[1];
  const locked = machines.find(({ pool, own }) => {
    const lists = [spec.sshKeys, pool.sshKeys, spec.snippets, pool.snippets, own.snippets].map(plainList);
    if (!lists.every((list) => list !== undefined)) return false;
    const keys = authorizedKeys(lists.slice(0, 2).flat().flatMap(keyLines), snippetsAt("", lists.slice(2).flat()));
    return !keys.some((line) => line.includes(data));
  });
  return when(
    locked,
    path,
    `is not among the keys of ${locked?.name}, which would lock Pulumi out. Add to sshKeys: ${publicHalf}`,
  );
}

/** One warning for a pool, however large. */
function checkHostKeys(pool: Machine[]): Problem[] {
  const [first, ...others] = pool.filter(({ own }) => own.hostKey === undefined);
  const more = others.length > 0 ? `, and likewise for ${others.length} more of its pool` : "";
  return when(
    first,
    `${first?.path}.hostKey`,
    `is not set, so whatever answers at the machine's address is given its keys. Set it to the machine's SSH host key${more}`,
  );
}

export function checkMachines(spec: PoolsSpec, platform: string, ownKey?: pulumi.Input<string>): Findings {
  const total = countMachines(spec);
  if (total > MOST_MACHINES) {
    const message = `bring the cluster to ${total} machines. Give at most ${MOST_MACHINES}, or make two clusters`;
    return { problems: [{ path: "workerPools", message }], warnings: [] };
  }
  const privateKey = plainPart(ownKey);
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
    ...(privateKey === undefined ? [] : checkOwnKey(spec, machines, `${platform}.sshPrivateKey`, privateKey)),
    ...checkCapacity(spec.network, machines.length),
  ];
  return {
    problems,
    warnings: allPools(spec).flatMap(([, pool]) => checkHostKeys(machines.filter((one) => one.pool === pool))),
  };
}
