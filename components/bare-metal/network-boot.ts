// Runs each machine's `networkBootCommand` where Pulumi runs: once for each value of its `reinstall`, and never in a preview.
import * as pulumi from "@pulumi/pulumi";
import { when } from "../cluster/checks";
import type { Foundation } from "../cluster/platform";
import { checked, refuse } from "../engine/failure";
import { childName } from "../engine/naming";
import { once } from "../engine/ordering";
import { isServing } from "../node/status";
import type { Problem } from "../problems";
import type { Login } from "../ssh/login";
import { isController, type Machine } from "../ssh/machines";
import type { Report } from "../ssh/reports";
import { command, type Target } from "../ssh/steps";
import { reportsOf } from "../ssh/survey";

export interface Asked {
  machine: Machine;
  report: Report;
}

/** So that giving a command to a machine which works does not reboot it. */
export function needsInstalling({ machine: { own }, report }: Asked): boolean {
  const isInstalled = report.osVersion !== undefined && (report.reinstall ?? Infinity) >= (own.reinstall ?? 0);
  return own.networkBootCommand !== undefined && !isInstalled;
}

/** A controller that runs is wiped only while all the others serve, and go on serving. */
export function unsafeWipes(asked: Asked[]): Problem[] {
  const controllers = asked.filter(({ machine }) => isController(machine));
  const isSound = (one: Asked): boolean => !needsInstalling(one) && !!one.report.status && isServing(one.report.status);
  return controllers.flatMap((one) => {
    const other = controllers.find((peer) => peer !== one && !isSound(peer));
    return when(
      needsInstalling(one) && one.report.status?.servedVersion && other,
      `${one.machine.path}.reinstall`,
      `${one.machine.own.reinstall} would wipe this controller while ${other?.machine.name} is down or being wiped. Reinstall one at a time`,
    );
  });
}

/** @param published Resolves once the boot files are served, where we serve them. */
export function bootFromNetwork(
  { name, subject, spec, childOptions }: Foundation,
  all: Target[],
  login: Login,
  published: pulumi.Resource[],
): pulumi.Resource[] {
  const hasCommand = ({ machine }: Target): boolean => machine.own.networkBootCommand !== undefined;
  if (!all.some(hasCommand)) return [];
  const targets = all.filter((target) => hasCommand(target) || isController(target.machine));
  const needs = checked(reportsOf(targets, login), (reports) => {
    const asked = targets.map(({ machine }, index) => ({ machine, report: reports[index] }));
    refuse(subject, spec.unsafeSkipControllerHealthChecks ? [] : unsafeWipes(asked));
    return asked.map(needsInstalling);
  });
  const dependsOn = pulumi.output(childOptions.dependsOn).apply(() => once(...published.map(({ urn }) => urn)));
  return targets.flatMap(({ machine: { name: machine, own } }, index) => {
    if (own.networkBootCommand === undefined) return [];
    const args = {
      interpreter: ["sh", "-c"],
      // In the environment, since the provider quotes a command that fails, and this one may hold a password.
      environment: { NETWORK_BOOT_COMMAND: own.networkBootCommand },
      create: needs.apply((each): string => (each[index] ? 'eval "$NETWORK_BOOT_COMMAND"' : "true")),
      addPreviousOutputInEnv: false,
    };
    const opts = { parent: childOptions.parent, dependsOn, ignoreChanges: Object.keys(args) };
    return new command.local.Command(childName(name, machine, `network-boot-${own.reinstall ?? 0}`), args, opts);
  });
}
