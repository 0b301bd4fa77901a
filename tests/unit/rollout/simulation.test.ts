import assert from "node:assert/strict";
import { brokenRules } from "./broken-rules";
import { simulate } from "./simulation";

/** Each rule, and how to break it: the file, the right text and the wrong. */
const BROKEN = {
  "a healthy controller stops only while all others are healthy": ["rules", "? !isHealthy(other) || (", "? ("],
  "a published plan is applied before another controller stops": [
    "controllers",
    "granted === undefined && !isApplied",
    "false",
  ],
  "a repair never costs the quorum": ["rules", " && canRepairWithoutQuorumLoss(one, all)", ""],
  "a controller is healthy only with its API server": ["controllers", "if (isServing(report))", "if (hasEtcd(report))"],
  "a controller is back only once it reports its change": [
    "rules",
    "health === Health.Serving && isUpToDate",
    "health === Health.Serving",
  ],
  "a stop needs fresh reports": ["rules", "return next.changes && all.some", "return false && all.some"],
  "a heartbeat counts for a minute": ["run", "now - heardAt < SILENCE_MS", "this.heardAt[name] !== undefined"],
  "a heartbeat counts only once it has changed": ["run", "report.time !== this.latest[name]?.report?.time", "true"],
  "only a new cluster changes all at once": [
    "decide",
    "!formed || wanted.skipHealthChecks ||",
    "!formed || !wanted.waitForReady ||",
  ],
  "no version is skipped or taken back": ["decide", "upgradeProblems(wanted, reports)", "[]"],
  "no worker overtakes a controller": [
    "rules",
    "!report?.kubernetesVersion || report.kubernetesVersion === kubernetesVersion",
    "true",
  ],
  "workers wait for a restore": ["decide", "return isRestoring ?", "return false ?"],
  "every controller checks the backup before any stops": ["decide", "all.filter((one) => !hasChecked(one))", "[]"],
  "a controller that does not poll is asked to check it": ["decide", '!granted["check-backup"]', "false"],
  "a restore ends once a member has served it": ["run", ' && !restores.includes("served")', ""],
  "a wipe needs every other controller": ["rules", "(other.changes || !isHealthy(other))", "other.changes"],
  "one controller is wiped at a time": ["rules", "(other.changes || !isHealthy(other))", "!isHealthy(other)"],
  "an update is green only when all are ready": ["decide", "return unready.length === 0 ?", "return true ?"],
  "every wait ends": ["waits", 'waited === "timed-out" ||', ""],
  "a restore changes all at once": ["run", '? "restore" : operation', "? operation : operation"],
};

/** Seeds whose first histories catch a rule that few do. Any other seed takes longer. */
const SEEDS = {
  "a repair never costs the quorum": 7,
  "one controller is wiped at a time": 2,
};

describe("the rollout, in seeded histories", () => {
  const numRuns = Number(process.env.HISTORIES ?? 500);
  it(`keeps its invariants, and finishes once the faults stop, in ${numRuns} of them`, () =>
    simulate({ numRuns, seed: Number(process.env.SEED ?? 1) })).timeout(0);

  const duringFirstBoot = {
    "an earlier update's plan breaks a controller in the middle of the next": ["bad plan", "upgrade", "replace one"],
    "controllers have come to serve two minor versions apart": ["upgrade", "upgrade"],
    "one has refused that version before a peer served it": ["upgrade", "upgrade", "crash"],
  };
  for (const [name, edits] of Object.entries(duringFirstBoot)) {
    it(`finishes in one update when ${name}`, () => {
      const events = edits.map((what, index) => ({
        afterSeconds: index === edits.findLastIndex((each) => each !== "crash") ? 10 : 0,
        what,
        node: 0,
      }));
      const history = { controllers: 3, delivery: "bucket", isNew: true, waitForReady: false, events };
      return simulate({ numRuns: 1, examples: [[history]] });
    });
  }

  for (const [rule, edit] of Object.entries(BROKEN)) {
    it(`fails without the rule that ${rule}`, () =>
      assert.rejects(
        simulate({ numRuns: 4000, seed: SEEDS[rule] ?? 1, endOnFailure: true }, brokenRules(...edit)),
        /invariant [1-4]:/,
      )).timeout(0);
  }
});
