// Brings each machine to its `os.version`: the controllers in the rollout's order, and then the workers, pool by pool.
import * as pulumi from "@pulumi/pulumi";
import { allOf, type DependsOn } from "../../engine/internals";
import { childName } from "../../engine/naming";
import { once } from "../../engine/ordering";
import type { Target } from "../../rollout/state";
import { isController, type Member } from "../../spec/roster";
import type { TurnTaker } from "../turns";
import { inLanes } from "./lanes";
import { pinnedVersion } from "./reports";
import { type Host, type Steps, sudo } from "./steps";

export interface OsUpdateArgs {
  steps: Steps;
  targets: Host[];
  /** The etcd members that a controller checks for itself before it reboots. */
  peersOf(machine: Member): pulumi.Input<string[]>;
  /** Starts a rollout over the controllers. */
  roll(controllers: TurnTaker[]): unknown;
}

/** Gives the last steps, or `first` if there is none. */
export function updateOs({ steps, targets, peersOf, roll }: OsUpdateArgs, first: pulumi.Resource[]): pulumi.Resource[] {
  function update(target: Host, version: string, dependsOn: DependsOn): pulumi.Resource {
    const { machine, mirrorUrl = "-" } = target;
    const edited = steps.onEachEdit(childName(machine.name, "os-edit"), { version });
    const begin = pulumi
      .output(isController(machine) ? peersOf(machine) : [])
      .apply((peers) => sudo("update-os", "begin", version, steps.timeout, mirrorUrl, ...peers));
    // A release that breaks the network is heard of only after a reboot, its trial and the reboot back.
    const connectSeconds = 3 * steps.timeout;
    // Two steps, as the reboot ends the connection. With the same settings, neither runs again without the other.
    const begun = steps.run("os-update", target, { ...edited(begin), connectSeconds }, { dependsOn });
    const finish = sudo("update-os", "finish", version, steps.timeout);
    return steps.run("os-ready", target, { ...edited(finish), connectSeconds }, { dependsOn: begun });
  }

  const pinned = targets.flatMap((target) => {
    const osVersion = pinnedVersion(target.machine);
    return osVersion ? { target, osVersion } : [];
  });
  const updated: pulumi.Resource[] = [];
  const controllers = pinned
    .filter(({ target }) => isController(target.machine))
    .map(({ target, osVersion }): TurnTaker => ({
      name: target.machine.name,
      target: { osVersion },
      register(turn) {
        updated.push(update(target, osVersion, allOf(first, once(turn))));
        // The second step has itself waited until the machine is ready on the new release.
        return updated.at(-1)!.urn.apply((): Target => ({}));
      },
    }));
  if (controllers.length > 0) roll(controllers);
  const workers = pinned.filter(({ target }) => !isController(target.machine));
  return inLanes(
    workers,
    ({ target }) => target.machine,
    [...first, ...updated],
    ({ target, osVersion }, earlier) => update(target, osVersion, earlier),
  ).last;
}
