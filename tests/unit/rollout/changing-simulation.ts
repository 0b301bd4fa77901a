// Seeded histories of resizes, swaps and rotations, in any order and with faults, and the invariants that they keep.
import assert from "node:assert/strict";
import fc from "fast-check";
import { Run } from "../../../components/rollout/run";
import { MINUTE, SECOND } from "../support/heartbeat";
import { ChangingWorld, keysOf, type Machine, type Program } from "./changing-world";
import { Interrupted } from "./world";

/** Each with how often it is drawn. An edit is followed by an `up`. */
const EVENTS = {
  ...{
    resize: 7,
    swap: 4,
    "next stage": 9,
    "stage back": 3,
    "skip a stage": 1,
    "resize and upgrade": 1,
    "resize and rotate": 1,
  },
  ...{ revert: 3, up: 2, interrupt: 7, crash: 4, wake: 3, "block newcomers": 1, "an older pod": 1, protect: 1 },
};

const event = fc.record(
  {
    afterSeconds: fc.oneof(fc.nat(20), fc.nat(150), fc.constant(500)),
    what: fc.constantFrom(...Object.entries(EVENTS).flatMap(([name, weight]) => Array(weight).fill(name))),
    pick: fc.nat(5),
  },
  { noNullPrototype: true },
);

const histories = fc.record(
  {
    controllers: fc.constantFrom(3, 1, 5),
    delivery: fc.constantFrom("bucket", "ssh"),
    stage: fc.nat(2),
    rotatesAll: fc.boolean(),
    events: fc.array(event, { maxLength: 10, size: "max" }),
  },
  { noNullPrototype: true },
);

const counted = (count: number) => Array.from({ length: count }, (_, index) => `controller-${index}`);
const STAGES = ["done", "trust", "use"];
const stageAt = (step: number) => ({ revision: Math.ceil(step / 3), stage: STAGES[step % 3] });
const stepOf = ({ rotation: { revision, stage } }: Program) => 3 * revision - [0, 2, 1][STAGES.indexOf(stage)];

class Simulation {
  private readonly world: ChangingWorld;
  private program: Program;
  /** The programs of the updates that have changed anything, the newest last. */
  private readonly begun: Program[];
  private running?: { program: Program; startedAt: number; joined: Machine[]; wasProtected: boolean };
  private blocksNewcomers = false;
  private wasProtected = false;
  private violation?: Error;
  private outcome?: string;

  constructor(
    private readonly history,
    rules,
  ) {
    this.program = {
      names: counted(history.controllers),
      rotation: stageAt(history.stage),
      rotatesAll: history.rotatesAll,
      isProtected: false,
      minor: 35,
    };
    this.begun = [this.program];
    const world = (this.world = new ChangingWorld(this.program, history.delivery, rules.Run));
    world.on = {
      join: (one) => this.check(() => this.checkJoin(one)),
      restart: (one) => this.check(() => this.checkRestart(one)),
      remove: (step) => this.check(() => this.checkRemoval(step)),
      delete: ({ name }) =>
        this.check(() =>
          assert.notEqual(world.etcd.get(name), "voter", `invariant 2: the volume of ${name}, a voter, is deleted`),
        ),
    };
  }

  private check(invariant: () => void) {
    try {
      invariant();
    } catch (error) {
      this.violation ??= new Error(`after ${this.world.now / SECOND} s: ${error.message}`);
    }
  }

  /** The rollout cannot be excused for not knowing it. */
  private isLongDead = (name: string) => {
    const one = this.world.machines.get(name);
    return one && !one.on && one.faultAt < Math.max(this.running.startedAt, this.world.now - 70 * SECOND);
  };

  private checkMembershipChange(what: string) {
    const { world, running } = this;
    const staying = world.voters.filter((name) => running.program.names.includes(name));
    assert.deepEqual(staying.filter(this.isLongDead), [], `invariant 1: ${what} while a controller that stays is down`);
    const isSameVersion = staying.every((name) => world.machines.get(name).config.minor === running.program.minor);
    assert.ok(isSameVersion, `invariant 1: ${what} in the update that upgrades`);
  }

  private checkJoin(one: Machine) {
    const { world, running } = this;
    one.isBlocked ||= this.blocksNewcomers;
    // With no quorum the rollout cannot know the members, and nothing can join.
    if (!world.hasQuorum || [...world.machines.values()].some(({ faultAt }) => faultAt > running.startedAt - MINUTE))
      return;
    this.checkMembershipChange(`${one.name} joins`);
    const late = running.joined.find(({ name }) => world.etcd.get(name) !== "voter");
    assert.ok(!late, `invariant 1: ${one.name} joins before ${late?.name} votes`);
    const dead = world.delivery === "ssh" && world.voters.find(this.isLongDead);
    assert.ok(!dead, `invariant 1: ${one.name} is added beside ${dead}, which is dead and is to go`);
    running.joined.push(one);
  }

  private checkRemoval(step: string) {
    const { world, running } = this;
    const { names, isProtected } = running.program;
    const leavers = world.voters.filter((name) => !names.includes(name));
    if (leavers.length > 0) this.checkMembershipChange("a member is removed");
    const wereVoters = leavers.filter(
      (name) => world.machines.get(name).lastVoters && world.machines.get(name).busyUntil < running.startedAt - MINUTE,
    );
    assert.ok(
      !(isProtected || running.wasProtected) || wereVoters.length === 0,
      `invariant 2: ${leavers} of a protected cluster are removed`,
    );
    const isEarly = step === "remove" && names.some((name) => !world.voters.includes(name));
    assert.ok(!isEarly, "invariant 1: a live member goes before its successor votes");
  }

  private checkRestart(one: Machine) {
    const { world, running } = this;
    if (
      !world.serves(one.name) ||
      [...world.machines.values()].some(({ faultAt }) => faultAt > running.startedAt - MINUTE)
    )
      return;
    // One that has just joined by itself may still be reported as a newcomer.
    if (one.busyUntil > world.now - MINUTE) return;
    const missing = running.program.names.filter((name) => !world.voters.includes(name));
    assert.deepEqual(missing, [], `invariant 1: ${one.name} restarts in the middle of a resize`);
    const [now, next] = [one.config, running.program].map(keysOf);
    const cutsOff = world.hasOlderPod && one.config.rotation.stage === "trust" && next.uses !== now.uses;
    const isFirst = world.voters.every((name) => keysOf(world.machines.get(name).published).uses === now.uses);
    assert.ok(!(cutsOff && isFirst), "invariant 1: a pod that trusts only the old CA loses the API");
  }

  private checkKeys() {
    const { world } = this;
    const controllers = world.voters.flatMap((name) => world.machines.get(name)?.config ?? []);
    const nodes = [...controllers, ...(this.history.rotatesAll ? world.workers : [])];
    const used = nodes.map((config) => keysOf(config).uses);
    for (const config of nodes) {
      assert.ok(
        used.every((key) => keysOf(config).trusts.includes(key)),
        "invariant 1: a node is locked out by another's keys",
      );
    }
    for (const { trusts } of controllers.map(keysOf)) {
      assert.ok(
        [...world.secrets].every((key) => trusts.includes(key)),
        "invariant 2: a Secret is stored under a key that has gone",
      );
    }
  }

  private up() {
    if (this.running) return;
    const { world, program } = this;
    const wasProtected = world.delivery === "bucket" && this.wasProtected;
    if (this.begun.at(-1).names.join() === program.names.join()) this.wasProtected = program.isProtected;
    this.running = { program, startedAt: world.now, joined: [], wasProtected };
    const begin = () => {
      if (this.begun.at(-1) !== program) this.begun.push(program);
      this.wasProtected = program.isProtected;
    };
    world
      .update(program, begin)
      .then(
        () => {
          this.outcome = "green";
          this.check(() =>
            assert.deepEqual(
              world.voters.sort(),
              program.names,
              "invariant 3: green, with other voters than the wanted ones",
            ),
          );
        },
        (error) => {
          this.outcome = error.message;
          const named = /^ {2}- (controller-\d+|controllers\.\w+:|rotate\.\w+:|kubernetesVersion:) \S/m;
          if (!(error instanceof Interrupted))
            this.check(() => assert.match(error.message, named, `invariant 3: nothing is named in: ${error.stack}`));
        },
      )
      .finally(() => (this.running = undefined));
  }

  private edit(change: Partial<Program>) {
    if (this.running) return;
    this.program = { ...this.program, ...change };
    this.up();
  }

  private happen({ what, pick }) {
    const { world, program } = this;
    const machines = [...world.machines.values()];
    const machine = machines[pick % machines.length];
    const stage = (by: number) => ({ rotation: stageAt(Math.max(0, stepOf(program) + by)) });
    const others = [1, 3, 5].filter((count) => count !== program.names.length);
    const spare = counted(9).filter((name) => !program.names.includes(name));
    const size = others[pick % 2];
    const resized = {
      names: world.delivery === "bucket" ? counted(size) : [...program.names, ...spare].slice(0, size).sort(),
    };
    const swapped = { names: [...program.names.toSpliced(pick % program.names.length, 1), spare[0]].sort() };
    const actions = {
      resize: () => this.edit(resized),
      swap: () => this.edit(world.delivery === "ssh" ? swapped : resized),
      "next stage": () => this.edit(stage(1)),
      "stage back": () => this.edit(stage(-1)),
      "skip a stage": () => this.edit(stage(2)),
      "resize and upgrade": () => this.edit({ ...resized, minor: this.begun.at(-1).minor + 1 }),
      "resize and rotate": () => this.edit({ ...resized, ...stage(1) }),
      revert: () => this.edit(this.begun.at(-2) ?? program),
      up: () => this.up(),
      protect: () => this.edit({ isProtected: !program.isProtected }),
      interrupt: () => world.interrupt(),
      crash: () =>
        machine.on && Object.assign(machine, { on: false, invitedUntil: 0, changingTo: undefined, faultAt: world.now }),
      wake: () => this.wake(machine),
      "block newcomers": () => (this.blocksNewcomers = true),
      // It is there from the start.
      "an older pod": () => {},
    };
    actions[what]();
  }

  private wake(one: Machine) {
    if (!one.on) Object.assign(one, { on: true, busyUntil: this.world.now + 30 * SECOND, faultAt: this.world.now });
    one.isBlocked = false;
  }

  private async pass(isDone: () => boolean) {
    const limit = this.world.now + 90 * MINUTE;
    const isOver = () => {
      this.check(() => this.checkKeys());
      return isDone() || this.violation !== undefined || this.world.now > limit;
    };
    await this.world.pass(isOver, () => this.running !== undefined);
    if (this.violation) throw this.violation;
    assert.ok(isDone(), "invariant 3: an update never ends");
  }

  private wait(milliseconds: number) {
    const end = this.world.now + milliseconds;
    return this.pass(() => this.world.now >= end);
  }

  async run() {
    const { world } = this;
    world.hasOlderPod = this.history.rotatesAll && this.history.events.some(({ what }) => what === "an older pod");
    for (const each of this.history.events) {
      await this.wait(each.afterSeconds * SECOND);
      this.happen(each);
    }
    await this.pass(() => !this.running);

    // The faults stop, and the user goes back to the last program that was not refused. One update must finish that.
    [this.blocksNewcomers, world.hasOlderPod] = [false, false];
    world.machines.forEach((one) => this.wake(one));
    await this.wait(4 * MINUTE);
    this.edit({ ...this.begun.at(-1), isProtected: false });
    await this.pass(() => !this.running);
    assert.ok(this.outcome === "green", `invariant 4: with no fault left, the next update ends: ${this.outcome}`);
  }
}

/** Rejects with the seed and the shortest history that fails. */
export function simulateChanges(parameters: fc.Parameters<unknown>, rules = { Run }) {
  const holds = fc.asyncProperty(histories, (history) => new Simulation(history, rules).run());
  return fc.assert(holds, { includeErrorInReport: true, ...parameters });
}
