// What a controller must report after its turn, and the words for one that does not.
import { describeStage, type NodeStatus } from "../../node/status";
import { neverReported } from "./waiting";
import type { Watcher } from "./watcher";

export interface Wanted {
  instanceId: string;
  instanceType: string;
  configHash: string;
}

/** @param wanted Unset before its turn, when anything will do. */
export function isAsWanted({ node, instanceType, configHash }: NodeStatus, wanted: Wanted | undefined): boolean {
  if (wanted === undefined) return true;
  return node === wanted.instanceId && instanceType === wanted.instanceType && configHash === wanted.configHash;
}

export function describeController(name: string, wanted: Wanted | undefined, watcher: Watcher): string {
  const last = watcher.last(name);
  const instanceId = wanted?.instanceId ?? last?.node ?? "unknown";
  const subject = `${name} (${instanceId})`;
  if (last?.node !== instanceId) return `${subject} ${neverReported(instanceId)}`;
  if (!watcher.live(name)) {
    return (
      `${subject} has been silent since ${last.time}; then it ${describeStage(last).replace(/^is/, "was")}. Start the instance, ` +
      `or replace it and keep its data by raising controllers.instanceRevisions["${name}"]`
    );
  }
  if (wanted && last.failure?.hash === wanted.configHash)
    return `${subject} has not taken its new config: ${last.failure.error}`;
  const lag = isAsWanted(last, wanted) ? "" : "has not taken its new config (see its plan-poller.service), and ";
  return `${subject} ${lag}${describeStage(last)}`;
}
