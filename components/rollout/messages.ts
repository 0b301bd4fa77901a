// What the rollout tells the user.
import { type Problem, when } from "../input/problems";
import { describeStage } from "../node/status";
import { type Controller, Health } from "./controllers";
import { wasChanged } from "./rules";
import type { Advice, Wanted } from "./state";

export const RESUME = "Nothing was rolled back. The next `pulumi up` resumes here.";
export const QUORUM_AT_RISK = "Stopping any of these could cost etcd its quorum, so first bring one of them back";

function stateOf(
  { name, report, live, granted, unreachable, isUpToDate, restore }: Controller,
  advice?: Advice,
): string {
  if (unreachable !== undefined) return `does not answer over SSH: ${unreachable}`;
  const node = granted?.node ?? report?.node ?? "unknown";
  if (report?.node !== node) return advice?.neverReported(node) ?? "has never reported";
  if (!live) {
    const last = describeStage(report).replace(/^is/, "was");
    return [`has not reported since ${report.time}, when it ${last}`, advice?.silent(name) ?? []].flat().join(". ");
  }
  if (live.failure && live.failure.hash === granted?.configHash) {
    return `has not applied its new config: ${live.failure.error}`;
  }
  if (restore === "due" && live.heldPlan) return "has not finished checking the backup";
  return `${isUpToDate ? "" : "has not applied its new config, and "}${describeStage(live)}`;
}

export function describeController(one: Controller, { replaceable }: Wanted): Problem {
  const instance = replaceable && (one.granted?.node ?? one.report?.node);
  const pending = one.hasPendingPlan && one.live ? ", but has not applied the config of an earlier update" : "";
  return { path: instance ? `${one.name} (${instance})` : one.name, message: stateOf(one, replaceable) + pending };
}

export function progressOf(all: Controller[]): string {
  const stageOf = ({ live, isUpToDate }: Controller): string => {
    if (live === undefined) return "not reporting";
    return live.changing || !isUpToDate ? "updating" : live.stage;
  };
  return all.map((one) => `${one.name}: ${stageOf(one)}`).join(", ");
}

export function liveError(blockers: Controller[]): string | undefined {
  const errorOf = ({ live, granted }: Controller): string | undefined =>
    live?.failure && live.failure.hash === granted?.configHash ? live.failure.error : live?.error;
  const one = blockers.find(errorOf);
  return one && `${one.name}: ${errorOf(one)}`;
}

export function stoppedAt(blockers: Controller[], all: Controller[]): string {
  const { name } = blockers.find(wasChanged) ?? all.findLast(wasChanged) ?? blockers[0];
  const untouched = all.filter((one) => !one.granted && one.name !== name).map((one) => one.name);
  return `The update stopped at ${name}${untouched.length > 0 ? `, before changing ${untouched.join(", ")}` : ""}`;
}

export function unhealthyUpgrade(sick: Controller, wanted: Wanted): Problem {
  const { path, message } = describeController(sick, wanted);
  const fix = "Set it back, and repair the controller first";
  return {
    path: "kubernetesVersion",
    message: `cannot move to ${wanted.kubernetesVersion} while a controller is unhealthy. ${fix}: ${path} ${message}`,
  };
}

export function unsafeWipe({ name }: Controller, blocker: Controller): Problem {
  const state = blocker.changes ? "is being reinstalled too" : "is unhealthy";
  return {
    path: `controllers.machines.${name}.reinstall`,
    message: `would wipe this controller while ${blocker.name} ${state}. Reinstall one at a time, in a healthy cluster`,
  };
}

export function onlyCopyWiped(name: string, state = "the only controller"): Problem {
  return {
    path: `controllers.machines.${name}.reinstall`,
    message:
      `would wipe ${state}, with the cluster's data and the backups on its disk. First set backups.store, raise ` +
      "backups.revision and run `pulumi up`. Then give that backup as restoreFrom, together with this edit",
  };
}

export function failedBackups(all: Controller[]): Problem[] {
  return all.flatMap(({ name, report }) =>
    when(report?.backupError, "backups", `the last backup on ${name} failed: ${report?.backupError}`),
  );
}

export function unhealthyControllers(all: Controller[]): Problem[] {
  return all.flatMap(({ name, live, unreachable, health }) => {
    const silence = unreachable === undefined ? "is not reporting" : `does not answer over SSH (${unreachable})`;
    const order = `Updates start with ${name}. The others wait until it is healthy`;
    return when(health !== Health.Serving, name, `${live ? describeStage(live) : silence}. ${order}`);
  });
}
