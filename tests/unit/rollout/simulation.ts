// Seeded histories of edits, reverts, interruptions and faults, with the invariants checked at every step.
import assert from "node:assert/strict";
import fc from "fast-check";
import { decide } from "../../../components/rollout/decide";
import { Run, stateAt } from "../../../components/rollout/run";
import { MINUTE, SECOND } from "../support/heartbeat";
import { FIRST_CONFIG, hashOf, HEARTBEAT, Interrupted, type Node, TICK, World } from "./world";

const TIMEOUT = 4 * MINUTE;
const LAG = 18 * SECOND;
/** The longest that a report counts. */
const REPORT_LIFE = MINUTE + TICK;

/** Each with how often it is drawn. An edit is followed by an `up`. */
const EVENTS = {
  ...{ plan: 4, replace: 6, "replace one": 3, "bad plan": 2, upgrade: 3, "skip a version": 1, restore: 1 },
  ...{
    "update the OS": 1,
    reinstall: 2,
    revert: 3,
    up: 3,
    interrupt: 4,
    "fail a step": 1,
    "cut off a plan, and replace": 2,
  },
  ...{ crash: 5, hang: 3, "stop reporting": 3, "report late": 1, "stop polling": 3, wake: 6 },
};

const event = fc.record(
  {
    afterSeconds: fc.oneof(fc.nat(30), fc.nat(200)),
    what: fc.constantFrom(...Object.entries(EVENTS).flatMap(([name, weight]) => Array(weight).fill(name))),
    node: fc.nat(4),
  },
  { noNullPrototype: true },
);

export const histories = fc.record(
  {
    controllers: fc.constantFrom(3, 3, 5, 1),
    delivery: fc.constantFrom("bucket", "bucket", "ssh"),
    isNew: fc.constantFrom(false, false, false, false, false, true),
    waitForReady: fc.constantFrom(true, true, false),
    events: fc.array(event, { maxLength: 10, size: "max" }),
  },
  { noNullPrototype: true },
);

class Simulation {
  private readonly world: World;
  private configs;
  private readonly earlier = [];
  private serial = 0;
  /** Those that began before there was any data to lose. */
  private readonly uncheckedRestores: number[] = [];
  private running?: { startedAt: number; operation: string; configs; servedMinors: number[]; wasFormed: boolean };
  /** When the controller that the running update last changed came back. */
  private recoveredAt = 0;
  private lastChanged?: Node;
  private violation?: Error;
  private outcome?: string;

  constructor(
    private readonly history,
    private readonly rules,
  ) {
    const { controllers, delivery, isNew } = history;
    const unborn = {
      servedMinor: undefined,
      stuckAt: "disk",
      neverReported: true,
      ...(delivery === "bucket" && { on: false }),
    };
    this.world = new World(controllers, delivery, Array(controllers).fill(isNew ? unborn : {}), rules.Run);
    this.world.formed = !isNew;
    this.configs = this.world.nodes.map(() => FIRST_CONFIG);
    if (isNew) this.configs = this.configs.map((config) => ({ ...config, ...this.newMachine() }));
    this.world.onStop = (node, config) => this.check(() => this.checkStop(node, config));
    this.world.onRestore = (node, restore) => this.check(() => this.checkRestore(node, restore));
    this.world.onWorkers = () => this.check(() => this.checkWorkers());
  }

  private newMachine = () =>
    this.history.delivery === "bucket" ? { machine: ++this.serial } : { edit: ++this.serial };

  private check(invariant: () => void) {
    try {
      invariant();
    } catch (error) {
      this.violation ??= new Error(`after ${this.world.now / SECOND} s: ${error.message}`);
    }
  }

  /** Whether the rollout cannot be excused for not knowing how this node is. */
  private isKnown = (node: Node) => {
    const { now, delivery } = this.world;
    const asked = Math.max(now - REPORT_LIFE, this.running?.startedAt ?? 0, this.recoveredAt - TICK);
    return node.changedAt < (delivery === "ssh" ? (this.running?.startedAt ?? now) : asked - node.lag);
  };

  private checkStop(node: Node, config) {
    const { nodes } = this.world;
    const others = nodes.filter((other) => other !== node);
    if (this.lastChanged?.isServing) this.recoveredAt = this.lastChanged.changedAt;
    this.lastChanged = node;
    if (config.restore > node.data || this.running?.wasFormed === false || this.running?.operation === "restore")
      return;

    const step = config.minor - (this.running?.servedMinors[node.index] || config.minor);
    const catchesUp = step > 0 && this.running?.servedMinors.includes(config.minor);
    assert.ok(step === 0 || step === 1 || catchesUp, `invariant 2: ${node.name} is started on data of another version`);
    if (node.isServing && !node.mute && this.isKnown(node)) {
      for (const other of others.filter(({ isServing }) => !isServing)) {
        assert.ok(!other.isStoppedByEdit, `invariant 1: an edit stops ${node.name} and ${other.name} at once`);
        assert.ok(!this.isKnown(other), `invariant 1: ${node.name} is stopped while ${other.name} is unhealthy`);
      }
    }
    const isQuorumSeen = nodes.some((each) => each.isMember && !each.mute) && nodes.every(this.isKnown);
    const losesQuorum = node.isMember && others.length > 0 && !this.world.hasQuorum(node, node);
    assert.ok(!(isQuorumSeen && losesQuorum), `invariant 1: stopping ${node.name} loses the quorum`);
  }

  private checkRestore(node: Node, restore: number) {
    const late = this.world.nodes.find(({ checked = 0, data }) => checked < restore && data < restore);
    const isSafe = !late || node.servedMinor === undefined || this.uncheckedRestores.includes(restore);
    assert.ok(isSafe, `invariant 2: ${node.name} stops for a backup that ${late?.name} has not checked`);
  }

  private checkWorkers() {
    const { configs, operation, wasFormed } = this.running;
    for (const node of wasFormed && operation !== "os-update" ? this.world.nodes : []) {
      const isOlder = node.isServing && node.config.minor < configs[0].minor && !node.mute && this.isKnown(node);
      assert.ok(!isOlder, `invariant 1: workers overtake ${node.name}`);
      const isRestored = operation !== "restore" || node.data === configs[0].restore;
      assert.ok(isRestored, `invariant 2: workers join while ${node.name} has the data from before the restore`);
    }
  }

  private checkGreen({ configs, operation }, waitForReady: boolean) {
    for (const node of operation === "os-update" ? [] : this.world.nodes) {
      const wanted = hashOf(configs[node.index]);
      assert.equal(hashOf(node.published), wanted, `invariant 3: green, and ${node.name} was not given its plan`);
      if (!waitForReady) continue;
      const isHealthy = this.world.now - node.servedAt <= REPORT_LIFE + LAG;
      assert.ok(isHealthy, `invariant 3: green, and ${node.name} is not healthy`);
      assert.equal(hashOf(node.config), wanted, `invariant 3: green, and ${node.name} has not applied its plan`);
    }
  }

  private checkRefusal({ message }: Error) {
    assert.match(
      message,
      /^ {2}- (controller-\d|kubernetesVersion:|restoreFrom:) \S/m,
      `invariant 3: nothing is named in: ${message}`,
    );
  }

  private up(waitForReady = this.history.waitForReady, kind = "update") {
    if (this.running) return;
    const { world, configs } = this;
    const { nodes } = world;
    const isRestored = ({ servedData }: Node) => servedData === configs[0].restore;
    const operation = kind === "update" && configs[0].restore > 0 && !nodes.some(isRestored) ? "restore" : kind;
    const { formed, observations } = world.read();
    const servedMinors = nodes.map(({ name }) => Number(observations[name].report?.servedVersion.split(".")[1]));
    const running = { startedAt: world.now, operation, configs, servedMinors, wasFormed: world.formed };
    this.check(() =>
      assert.ok(formed || !nodes.some((node) => node.isMember), "invariant 2: a cluster is taken for new"),
    );
    if (!formed) this.uncheckedRestores.push(configs[0].restore);
    [this.running, this.lastChanged] = [running, undefined];
    world
      .update(configs, { operation: kind, waitForReady, timeoutMs: TIMEOUT })
      .then(
        () => {
          this.outcome = "green";
          this.check(() => this.checkGreen(running, waitForReady));
        },
        (error) => {
          this.outcome = error.message;
          if (!(error instanceof Interrupted)) this.check(() => this.checkRefusal(error));
        },
      )
      .finally(() => {
        this.running = undefined;
        if (this.outcome === "cut off") this.edit(() => this.newMachine());
      });
  }

  private edit(change: (config, index: number) => object | false, kind?: string) {
    this.earlier.push(this.configs);
    this.configs = this.configs.map((config, index) => {
      const changes = change(config, index);
      return changes ? { ...config, ...changes } : config;
    });
    this.up(undefined, kind);
  }

  /** The rollout answers at once, and each machine's command then wipes it. It rejoins once it has booted. */
  private reinstall(chosen: Node[]) {
    const { world } = this;
    const targets = world.nodes.map((node) => (chosen.includes(node) ? undefined : {}));
    const rollout = { operation: "reinstall", wanted: world.wantedOf(targets, this.configs[0].minor) };
    if (this.running || "refuse" in this.rules.decide(stateAt(rollout, world.read()))) return;
    for (const node of chosen.filter(({ on, mute, servedMinor }) => on && !mute && servedMinor)) {
      const isSafe = world.nodes.every((other) => other === node || (other.isServing && !chosen.includes(other)));
      this.check(() => assert.ok(isSafe, `invariant 2: ${node.name} is wiped while another controller is down`));
    }
    for (const node of chosen) {
      world.crash(node);
      world.boot(node);
    }
  }

  private wake(node: Node) {
    Object.assign(node, { mute: false, deaf: false, lag: node.lag && TICK });
    if (node.stuckAt === "control-plane") node.stuckAt = undefined;
    const exists = this.world.delivery === "ssh" || !node.neverReported || node.config !== FIRST_CONFIG;
    if (exists && !node.on && !node.bootStage) this.world.boot(node);
  }

  private happen({ what, node: chosen }) {
    const { world } = this;
    const node = world.nodes[chosen % world.nodes.length];
    const next = ++this.serial;
    const isSsh = world.delivery === "ssh";
    const actions = {
      plan: () => this.edit(() => ({ edit: next, isBad: false })),
      "bad plan": () => this.edit(() => ({ edit: next, isBad: true, ...(chosen % 2 && this.newMachine()) })),
      replace: () => this.edit(() => this.newMachine()),
      "replace one": () => this.edit((_, index) => index === node.index && this.newMachine()),
      upgrade: () => this.edit(({ minor }) => ({ minor: minor + 1, ...(chosen % 2 && this.newMachine()) })),
      "skip a version": () => this.edit(({ minor }) => ({ minor: minor + 2, ...this.newMachine() })),
      restore: () => this.edit(() => ({ restore: next })),
      "update the OS": () => isSsh && this.edit(() => ({ os: next }), "os-update"),
      reinstall: () =>
        isSsh && this.reinstall(world.nodes.filter(({ index }) => index === node.index || index === chosen - 3)),
      revert: () => {
        const before = this.earlier.pop() ?? this.configs;
        // Taking a restore back is a matter for the node, and a machine that has gone does not return.
        this.edit(({ restore, machine }, index) => ({
          ...before[index],
          restore,
          machine:
            before[index].machine === machine || machine === world.nodes[index].config.machine
              ? machine
              : world.nodes[index].config.machine,
        }));
      },
      up: () => this.up(),
      interrupt: () => world.interrupt(),
      "fail a step": () => (world.failingSteps = 1),
      "cut off a plan, and replace": () => {
        world.cutOffAt = node;
        actions.plan();
      },
      crash: () => world.crash(node),
      hang: () => (node.stuckAt ??= "control-plane"),
      "stop reporting": () => (node.mute = true),
      "report late": () => (node.lag = LAG),
      "stop polling": () => (node.deaf = true),
      wake: () => this.wake(node),
    };
    actions[what]();
    world.settle();
  }

  private async pass(isDone: () => boolean) {
    const limit = this.world.now + (this.world.nodes.length + 2) * 2 * (TIMEOUT + MINUTE);
    await this.world.pass(
      () => isDone() || this.violation !== undefined || this.world.now > limit,
      () => this.running !== undefined,
    );
    if (this.violation) throw this.violation;
    assert.ok(isDone(), "invariant 3: an update never ends");
  }

  private wait(milliseconds: number) {
    const end = this.world.now + milliseconds;
    return this.pass(() => this.world.now >= end);
  }

  async run() {
    const { world } = this;
    if (this.history.isNew) this.up();
    for (const each of this.history.events) {
      await this.wait(each.afterSeconds * SECOND);
      this.happen(each);
    }
    await this.pass(() => !this.running);

    // The faults stop, and the user takes back what can never work. Then one update must finish the rest.
    [world.failingSteps, world.cutOffAt] = [0, undefined];
    world.nodes.forEach((node) => this.wake(node));
    await this.wait(MINUTE + world.nodes.length * (HEARTBEAT + 30 * SECOND));
    const served = world.nodes.flatMap(
      ({ servedMinor, data }) => (data === this.configs[0].restore && servedMinor) || [],
    );
    const [oldest, newest] = served.length > 0 ? [Math.min(...served), Math.max(...served)] : [35, 35];
    const isUpgradable = this.configs[0].minor === oldest + 1 && world.nodes.every((node) => node.isServing);
    const minor = isUpgradable ? oldest + 1 : newest;
    this.configs = this.configs.map((config) =>
      config.isBad || config.minor !== minor ? { ...config, minor, isBad: false } : config,
    );
    // A restore goes first, and a new machine in the update after it.
    if (world.formed && !world.nodes.some(({ servedData }) => servedData === this.configs[0].restore)) {
      this.configs = this.configs.map((config, index) => ({ ...config, machine: world.nodes[index].config.machine }));
    }
    this.up(true);
    await this.pass(() => !this.running);
    assert.ok(this.outcome === "green", `invariant 4: with no fault left, the next update ends: ${this.outcome}`);
  }
}

/** Rejects with the seed and the shortest history that fails. */
export function simulate(parameters: fc.Parameters<unknown>, rules = { Run, decide }) {
  const holds = fc.asyncProperty(histories, (history) => new Simulation(history, rules).run());
  return fc.assert(holds, { includeErrorInReport: true, ...parameters });
}
