import assert from "node:assert/strict";
import { neverReported } from "../../components/platforms/aws/common/machine";
import { waitForPool } from "../../components/platforms/aws/workers/pool-gate";
import { RESUME } from "../../components/rollout/messages";
import { heartbeat, MINUTE } from "./support/heartbeat";

/** Gives the minute at which the gate ended, and its message. `timeline` is the pool's state from each minute on. */
async function wait(timeline, pool = {}) {
  let elapsed = 0;
  const clock = { now: () => elapsed, sleep: async (milliseconds) => void (elapsed += milliseconds), show() {} };
  const look = async () => {
    const past = Object.keys(timeline)
      .map(Number)
      .filter((minute) => minute * MINUTE <= elapsed);
    const state = timeline[Math.max(...past)];
    const { current = [], outdated = [], ready = [], reports = {}, refresh } = state;
    const time = new Date(elapsed).toISOString();
    const refreshes = refresh && { time, groups: { group: { status: refresh, reason: "no capacity" } } };
    return { current, outdated, reports, controller: heartbeat({ time, readyNodes: ready, refreshes }) };
  };
  const wanted = {
    name: "general",
    group: "group",
    minSize: 2,
    maxSize: 2,
    timeoutMs: 20 * MINUTE,
    drainMs: 30 * MINUTE,
    ...pool,
  };
  const message = await waitForPool(wanted, look, clock).catch((error) => error.message);
  return [Math.floor(elapsed / MINUTE), message];
}

const failure = (summary, ...causes) =>
  [`The worker pool "general" has ${summary}:`, ...causes.map((cause) => `  - ${cause}`), RESUME].join("\n");
const up = (...ids) => ({ current: ids, ready: ids });
const OLD = { outdated: ["x", "y"], ready: ["x", "y"] };

describe("the gate of a pool", () => {
  const passes = {
    "Ready Nodes, not running machines": [{ 0: { current: ["a", "b"] }, 3: up("a", "b") }, 3],
    "the old workers to go, though they are Ready": [{ 0: OLD, 4: { ...OLD, ...up("a", "b") }, 6: up("a", "b") }, 6],
    "as long as workers keep coming": [{ 0: {}, 15: up("a"), 30: up("a", "b") }, 30],
    "a drain that is longer than the timeout": [{ 0: { ...OLD, ...up("a", "b") }, 29: up("a", "b") }, 29],
    "a new refresh, whatever became of the last": [
      { 0: { ...OLD, refresh: "Failed" }, 0.4: { ...OLD, refresh: "InProgress" }, 5: up("a", "b") },
      5,
    ],
  };
  for (const [name, [timeline, minute]] of Object.entries(passes)) {
    it(`waits for ${name}`, async () => assert.deepEqual(await wait(timeline), [minute, undefined]));
  }

  it("passes an empty pool at once", async () => {
    assert.deepEqual(await wait({ 0: {} }, { minSize: 0 }), [0, undefined]);
  });

  it("waits for the drain of a pool that shrinks", async () => {
    assert.deepEqual(await wait({ 0: up("a"), 25: {} }, { minSize: 0, maxSize: 0 }), [25, undefined]);
  });

  const failures = {
    "at once that a worker cannot mend itself": [
      { current: ["a"], reports: { a: heartbeat({ stage: "units", error: "a.service has failed", isStuck: true }) } },
      0,
      failure("0 of 2 workers ready", 'a is at the stage "units": a.service has failed'),
    ],
    "the failed unit of a worker whose Node is Ready": [
      { ...up("a", "b"), reports: { a: heartbeat({ stage: "units", error: "a.service has failed", isStuck: true }) } },
      0,
      failure("1 of 2 workers ready", 'a is at the stage "units": a.service has failed'),
    ],
    "which worker, at which stage and why": [
      { current: ["a", "b"], reports: { a: heartbeat({ stage: "kubelet", error: "bad flag" }) } },
      20,
      failure("0 of 2 workers ready", 'a is at the stage "kubelet": bad flag', `b ${neverReported("b")}`),
    ],
    "that the group launches too few": [
      up("a"),
      20,
      failure(
        "1 of 2 workers ready",
        "the group has launched 1. See why: aws autoscaling describe-scaling-activities --auto-scaling-group-name group",
      ),
    ],
    "at once that its refresh failed": [
      { ...OLD, refresh: "Failed" },
      0,
      failure(
        "0 of 2 workers ready, 2 still to replace",
        "its instance refresh ended as Failed (no capacity). Revert the edit, or raise the pool's revision to try again",
      ),
    ],
    "which old workers stay": [
      { ...OLD, ...up("a", "b") },
      50,
      failure(
        "2 of 2 workers ready, 2 still to replace",
        "x, y of the old settings did not go. See why: aws autoscaling describe-instance-refreshes --auto-scaling-group-name group",
      ),
    ],
  };
  for (const [name, [state, minute, message]] of Object.entries(failures)) {
    it(`says ${name}`, async () => assert.deepEqual(await wait({ 0: state }), [minute, message]));
  }
});
