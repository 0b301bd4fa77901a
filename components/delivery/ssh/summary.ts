// Tells a preview's summary what the machines say of themselves.
import * as pulumi from "@pulumi/pulumi";
import { valueIfKnown } from "../../engine/internals";
import type { PendingRecord, PreviewSummary } from "../../summary/preview-summary";
import { readRecord } from "../../summary/record";
import { atOnceIn } from "./lanes";
import { type MachineReport, pinnedVersion } from "./reports";
import type { Host } from "./steps";

export function summarize(
  summary: PreviewSummary,
  reports: pulumi.Output<Record<string, MachineReport>>,
  machines: { target: Host; now: PendingRecord; exists: pulumi.Output<string> }[],
): void {
  // Promises, since each Output costs memory for every machine.
  const found = valueIfKnown(reports).catch(() => undefined);
  for (const { target, now, exists } of machines) {
    const { name, pool } = target.machine;
    const own = found.then((all) => all?.[name]);
    summary.addMachine({
      name,
      pool,
      atOnce: atOnceIn(pool),
      osVersion: pinnedVersion(target.machine),
      now,
      exists,
      before: own.then((one) => readRecord(one?.record)),
      report: own.then((one) => one?.report),
      isReinstalled: own.then((one) => (one?.reinstall ?? target.reinstall) !== target.reinstall),
    });
  }
  const wanted = new Set(machines.map(({ target }) => target.nodeName));
  summary.addRemoved(
    found.then((all = {}) => {
      const names = (Object.values(all).find(({ workers }) => workers)?.workers ?? []).filter(
        (name) => !wanted.has(name),
      );
      return names.length > 0 ? [{ path: "workerPools", names }] : [];
    }),
  );
}
