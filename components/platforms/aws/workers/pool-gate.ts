// A pool is done when enough workers of its present launch template are Ready, and no older one is left.
import type * as pulumi from "@pulumi/pulumi";
import { PREFIXES, workerReportPrefix } from "../../../delivery/bucket/layout";
import type { BucketReader, Heartbeat } from "../../../delivery/bucket/reader";
import { type Clock, persistently, POLL_MS } from "../../../delivery/clock";
import { failure } from "../../../engine/failure";
import { aws } from "../../../engine/sdks";
import { describeStage } from "../../../node/status";
import { RESUME } from "../../../rollout/messages";
import { neverReported } from "../common/machine";

export interface WantedPool {
  name: string;
  group: string;
  minSize: number;
  maxSize: number;
  timeoutMs: number;
  drainMs: number;
}

export interface PoolView {
  /** The instances of the wanted launch template version, and those of any other. */
  current: string[];
  outdated: string[];
  /** The newest heartbeat of any controller. */
  controller?: Heartbeat;
  /** What the workers that are not yet known to be ready say of themselves. */
  reports: Record<string, Heartbeat>;
}

const ENDED_BADLY = ["Failed", "Cancelled", "RollbackFailed", "RollbackSuccessful"];
const MOST_NAMED = 5;

/** A Node may be Ready before its worker has come to the units of its snippets. */
const isReady = ({ controller, reports }: PoolView, id: string): boolean =>
  Boolean(controller?.readyNodes.includes(id)) && (reports[id]?.stage ?? "ready") === "ready";

export function poolViewer(
  pool: WantedPool,
  version: number,
  reader: BucketReader,
  parent: pulumi.Resource,
): () => Promise<PoolView> {
  // EC2 sets both tags on the instances of a group.
  const instances = async (tags: Record<string, string>): Promise<string[]> => {
    const filters = Object.entries({ "aws:autoscaling:groupName": pool.group, ...tags }).map(([key, value]) => ({
      name: `tag:${key}`,
      values: [value],
    }));
    return (await aws.ec2.getInstances({ filters, instanceStateNames: ["pending", "running"] }, { parent })).ids ?? [];
  };
  let ready = new Set<string>();
  return async () => {
    const all = await instances({});
    const current = await instances({ "aws:ec2launchtemplate:version": String(version) });
    const controller = Object.values(await reader.reports(PREFIXES.heartbeats))
      .filter(({ readyNodes }) => readyNodes.length > 0)
      .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
      .at(-1);
    const nodes = new Set(controller?.readyNodes);
    const asked = new Set([
      ...current.filter((id) => !nodes.has(id)).slice(0, MOST_NAMED),
      ...current.filter((id) => nodes.has(id) && !ready.has(id)),
    ]);
    const reports = asked.size === 0 ? {} : await reader.reports(workerReportPrefix(pool.name), (id) => asked.has(id));
    const view = { current, outdated: all.filter((id) => !current.includes(id)), controller, reports };
    ready = new Set(current.filter((id) => isReady(view, id)));
    return view;
  };
}

function describeWorker(id: string, report: Heartbeat | undefined): string {
  if (report === undefined) return `${id} ${neverReported(id)}`;
  // A worker that is ready reports only once a day.
  return report.stage === "ready"
    ? `${id} was ready at ${report.time}, but its Node is not now`
    : `${id} ${describeStage(report)}`;
}

export function isPoolDone({ minSize, maxSize }: WantedPool, view: PoolView): boolean {
  const { current, outdated } = view;
  return (
    outdated.length === 0 && current.length <= maxSize && current.filter((id) => isReady(view, id)).length >= minSize
  );
}

export async function waitForPool(pool: WantedPool, look: () => Promise<PoolView>, clock: Clock): Promise<void> {
  let deadline = 0;
  let fewestLeaving = Infinity;
  let mostReady = 0;
  let firstHeartbeat: string | undefined;
  for (;;) {
    const view = await persistently(look, clock);
    const { current, outdated, controller, reports } = view;
    const waiting = current.filter((id) => !isReady(view, id));
    const ready = current.length - waiting.length;
    // One that is draining still runs.
    const surplus = Math.max(0, current.length - pool.maxSize);
    const summary = [
      `${Math.min(ready, pool.maxSize)} of ${pool.minSize} workers ready`,
      ...(outdated.length > 0 ? [`${outdated.length} still to replace`] : []),
      ...(surplus > 0 ? [`${surplus} still to drain`] : []),
    ].join(", ");
    const named = waiting.slice(0, MOST_NAMED);
    const error = named.map((id) => reports[id]?.error).find(Boolean);
    clock.show([summary, ...named.map((id) => `${id}: ${reports[id]?.stage ?? "no report yet"}`)].join(", "), error);
    if (isPoolDone(pool, view)) return;

    // A large pool takes long to roll, so each worker that comes or goes earns the next one its own time.
    const leaving = outdated.length + surplus;
    if (leaving < fewestLeaving || ready > mostReady) deadline = clock.now() + pool.timeoutMs;
    fewestLeaving = Math.min(fewestLeaving, leaving);
    mostReady = Math.max(mostReady, ready);
    const mayBeDraining = surplus > 0 || (ready > 0 && waiting.length === 0 && outdated.length > 0);
    // What was read before this gate began may be about the refresh before this one.
    firstHeartbeat ??= controller?.time;
    const refreshes = controller?.refreshes;
    const isNews = refreshes && firstHeartbeat && Date.parse(refreshes.time) > Date.parse(firstHeartbeat) + 30_000;
    const refresh = isNews && outdated.length > 0 ? refreshes.groups[pool.group] : undefined;
    const hasEnded = refresh !== undefined && ENDED_BADLY.includes(refresh.status);
    const isStuck = named.some((id) => reports[id]?.isStuck);

    if (hasEnded || isStuck || clock.now() >= deadline + (mayBeDraining ? pool.drainMs : 0)) {
      const causes = named.map((id) => describeWorker(id, reports[id]));
      if (hasEnded) {
        causes.push(
          `its instance refresh ended as ${refresh.status} (${refresh.reason}). Revert the edit, or raise the pool's revision to try again`,
        );
      } else if (current.length < pool.minSize && !isStuck) {
        causes.push(
          `the group has launched ${current.length}. See why: aws autoscaling describe-scaling-activities --auto-scaling-group-name ${pool.group}`,
        );
      } else if (causes.length === 0) {
        const staying =
          outdated.length > 0
            ? `${outdated.slice(0, MOST_NAMED).join(", ")} of the old settings`
            : `${surplus} too many`;
        const command = outdated.length > 0 ? "describe-instance-refreshes" : "describe-scaling-activities";
        causes.push(
          `${staying} did not go. See why: aws autoscaling ${command} --auto-scaling-group-name ${pool.group}`,
        );
      }
      throw failure(
        [`The worker pool "${pool.name}" has ${summary}:`, ...causes.map((cause) => `  - ${cause}`), RESUME].join("\n"),
      );
    }
    await clock.sleep(POLL_MS);
  }
}
