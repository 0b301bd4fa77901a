import assert from "node:assert/strict";
import { brokenRules } from "./broken-rules";
import { simulateChanges } from "./changing-simulation";

/** Each rule, and how to break it: the file, the right text and the wrong. */
const BROKEN = {
  "members change before any controller restarts": ["decide", "if (resize) return resize;", ""],
  "one newcomer joins at a time": [
    "resizes",
    "if (joining.length > 0) return waitFor(joining, true);",
    "if (joining.length > 0) newcomers.reverse();\n if (joining.length > 0 && newcomers[0].granted) return waitFor(joining, true);",
  ],
  "members change only while those that stay are healthy": ["resizes", "if (sick.length > 0) {", "if (false) {"],
  "a dead member goes before a newcomer comes": ["resizes", 'leavers.length > 0 && !granted["remove-dead"]', "false"],
  "a live member goes after its successor votes": [
    "resizes",
    "grant: newcomers.length > 0 ?",
    "grant: newcomers.length > 0 && (granted.remove || !leavers.length) ?",
  ],
  "no volume goes before its member": [
    "resizes",
    "if (leavers.length > 0 && granted.remove) return waitFor(voters.slice(0, 1), true);",
    "if (granted.remove) return { done: true };",
  ],
  "a protected cluster loses no member": [
    "resize-problems",
    "leavers && (isProtected || published?.isProtected)",
    "false",
  ],
  "a resize shares no update with an upgrade": ["resize-problems", "if (isUpgrade)", "if (false)"],
  "no stage is skipped": ["rotations", "if (held && !canCoexist(held, wanted[root]))", "if (false)"],
  "a stage waits for the workers": ["rotations", "if (!next[root]) return undefined;", "return undefined;"],
  "a key goes only after every Secret is rewritten": [
    "rotations",
    "!live?.rotation || live.changing);",
    "!(live && (live.rotation ??= { obstacles: {} })));",
  ],
  "the new CA is not used while a pod knows only the old one": [
    "rotations",
    "const obstacles = isBack ?",
    "const obstacles = true ?",
  ],
};

/** Seeds whose first histories catch a rule that few do. Any other seed takes longer. */
const SEEDS = {
  "a dead member goes before a newcomer comes": 47,
  "a protected cluster loses no member": 2,
  "a stage waits for the workers": 129,
  "a key goes only after every Secret is rewritten": 11,
  "the new CA is not used while a pod knows only the old one": 13,
};

describe("resizes and rotations, in seeded histories", () => {
  const numRuns = Number(process.env.HISTORIES ?? 100);
  it(`keep the invariants, and finish once the faults stop, in ${numRuns} of them`, () =>
    simulateChanges({ numRuns, seed: Number(process.env.SEED ?? 1) })).timeout(0);

  for (const [rule, edit] of Object.entries(BROKEN)) {
    it(`fail without the rule that ${rule}`, () =>
      assert.rejects(
        simulateChanges({ numRuns: 1500, seed: SEEDS[rule] ?? 1, endOnFailure: true }, brokenRules(...edit)),
        /invariant [1-4]:/,
      )).timeout(0);
  }
});
