// Controllers on a simulated clock, under the real driver. It knows what is true, which the rollout never does.
import { setImmediate } from "node:timers/promises";
import { POLL_MS } from "../../../components/delivery/clock";
import { drive } from "../../../components/delivery/driver";
import { readingOf } from "../../../components/delivery/ssh/reports";
import { INSTANCE_ADVICE } from "../../../components/platforms/aws/controllers/turns";
import { Run } from "../../../components/rollout/run";
import { MINUTE, SECOND } from "../support/heartbeat";

export const TICK = POLL_MS;
export const HEARTBEAT = 4 * TICK;
const PLAN_POLL = 5 * TICK;
const BEFORE_SERVING = ["disk", "etcd", "kubelet", "control-plane"];

/** What the program asks of one controller. `restore` counts the backups that it has been told to restore. */
export const FIRST_CONFIG = { edit: 0, isBad: false, minor: 35, machine: 0, type: "t3.medium", os: 0, restore: 0 };
export const hashOf = ({ edit, isBad, minor, machine, restore }) => [edit, isBad, minor, machine, restore].join();

export class Interrupted extends Error {}

export class Node {
  on = true;
  /** It works, and cannot report or be reached. */
  mute = false;
  /** Its heartbeats arrive this much later. */
  lag = 0;
  /** It does not poll its plan. */
  deaf = false;
  /** A stage that it cannot pass until its next change or boot, and one that it cannot pass after that. */
  stuckAt?: string;
  breaksAt?: string;
  /** It fails before it changes anything: `{ final, error }`. */
  refuses?: object;
  neverBoots = false;
  neverReported = false;
  error = "";
  backupError = "";
  /** The restore that its data is of. Unset if it has none. */
  data?: number = 0;
  servedData?: number = 0;
  /** The restore whose backup it has checked, and the plan that it holds back for that. */
  checked?: number;
  heldPlan?: string;
  /** Its copy of any backup is damaged. */
  cannotCheck = false;
  servedMinor?: number = 35;
  config = FIRST_CONFIG;
  /** The plan in the bucket, or the last that a step over SSH has delivered. */
  published = FIRST_CONFIG;
  failure?: object;
  changingTo?: typeof FIRST_CONFIG;
  bootStage?: string;
  /** An edit has stopped it, and it has not come back. */
  isStoppedByEdit = false;
  stage = "ready";
  /** When it last began or ceased to serve, to be a member of the quorum, or to report. */
  changedAt = -Infinity;
  servedAt = 0;
  heartbeat?: object;
  /** Raised to cancel what it was in the middle of. */
  life = 0;
  private last = "";

  constructor(readonly index: number) {}

  get name() {
    return `controller-${this.index}`;
  }

  get id() {
    return `i-${this.index}${this.config.machine ? `-${this.config.machine}` : ""}`;
  }

  get runsEtcd() {
    const stage = this.bootStage ?? this.stuckAt;
    return this.on && this.data !== undefined && !this.changingTo && stage !== "disk" && stage !== "etcd";
  }

  get isMember() {
    return this.on && this.stage !== "disk" && this.stage !== "etcd";
  }

  get isServing() {
    return this.on && !BEFORE_SERVING.includes(this.stage);
  }

  settle(hasQuorum: boolean, now: number) {
    const stuckAt = this.bootStage ?? this.stuckAt ?? (this.config.isBad ? "control-plane" : "ready");
    this.stage = stuckAt === "disk" || (this.runsEtcd && hasQuorum) ? stuckAt : "etcd";
    if (this.isMember) this.servedData = this.data;
    if (this.isServing) [this.servedAt, this.servedMinor] = [now, this.config.minor];
    if (this.isServing || !(this.changingTo || this.bootStage || this.stage === "etcd")) this.isStoppedByEdit = false;
    const state = `${this.isServing}${this.isMember}${this.mute}`;
    if (state !== this.last && this.last !== "") this.changedAt = now;
    this.last = state;
  }

  status() {
    return {
      node: this.id,
      instanceType: this.config.type,
      configHash: hashOf(this.config),
      osVersion: String(this.config.os),
      kubernetesVersion: `1.${this.config.minor}.0`,
      servedVersion: this.servedMinor ? `1.${this.servedMinor}.0` : "",
      stage: this.stage,
      error: this.error,
      backupError: this.backupError,
      changing: this.changingTo !== undefined,
      changingTo: this.changingTo && `1.${this.changingTo.minor}.0`,
      failure: this.failure,
      machine: String(this.config.machine),
      heldPlan: this.heldPlan,
      restore: this.checked > (this.servedData ?? 0) ? { request: this.checked } : undefined,
      dataLost: this.data === undefined && this.stage === "etcd",
    };
  }
}

export class World {
  now = 0;
  readonly nodes: Node[];
  formed = true;
  restoreFrom = 0;
  /** The restore that the controllers may stop for. */
  permitted = 0;
  failingReads = 0;
  failingSteps = 0;
  /** The update is cut off just after this controller's plan has been published. */
  cutOffAt?: Node;
  /** Ends the update that is running. */
  interrupt = () => {};
  /** Called before an edit stops a controller, and when the workers are let through. */
  onStop: (node: Node, config) => void = () => {};
  onWorkers = () => {};
  onRestore: (node: Node, restore: number) => void = () => {};
  /** The controllers that have had a turn in the last update, in order. */
  turns: number[] = [];
  private events: { at: number; run: () => void }[] = [];

  /** @param RunClass The rules, which a test may have broken. */
  constructor(
    count: number,
    readonly delivery: "bucket" | "ssh",
    faults = {},
    private readonly RunClass = Run,
  ) {
    this.nodes = Array.from({ length: count }, (_, index) => Object.assign(new Node(index), faults[index]));
    this.settle();
    for (const node of this.nodes.filter((each) => !each.neverReported)) {
      node.heartbeat = { ...node.status(), ...(node.on ? {} : { stage: "ready" }), time: "long ago" };
    }
  }

  hasQuorum(node: Node, without?: Node) {
    const members = this.nodes.filter((each) => each !== without && each.runsEtcd && each.data === node.data);
    return members.length > this.nodes.length / 2;
  }

  after(milliseconds: number, run: () => void) {
    this.events.push({ at: this.now + milliseconds, run });
  }

  settle() {
    for (const node of this.nodes) node.settle(this.hasQuorum(node), this.now);
  }

  tick() {
    this.now += TICK;
    const due = this.events.filter(({ at }) => at <= this.now);
    if (due.length > 0) this.events = this.events.filter(({ at }) => at > this.now);
    for (const { run } of due) run();
    this.settle();
    this.formed ||= this.nodes.some((node) => node.isMember);
    for (const node of this.delivery === "bucket" ? this.nodes : []) {
      const time = this.now + node.index * TICK;
      if (!node.on || node.mute) continue;
      if (time % HEARTBEAT === 0) this.beat(node);
      const polls = time % PLAN_POLL === 0 && !node.deaf && node.published.machine === node.config.machine;
      if (polls) this.apply(node, node.published);
    }
  }

  private beat(node: Node) {
    const [report, { life }] = [{ ...node.status(), time: String(this.now) }, node];
    if (node.lag === 0) node.heartbeat = report;
    else this.after(node.lag, () => node.life === life && node.lag > 0 && (node.heartbeat = report));
  }

  /** Does these in turn, unless the node crashes or is replaced first. */
  private script(node: Node, ...steps: [seconds: number, run: () => void][]) {
    const life = ++node.life;
    for (const [seconds, run] of steps) this.after(seconds * SECOND, () => node.life === life && run());
  }

  crash(node: Node) {
    this.script(
      Object.assign(node, { on: false, changingTo: undefined, bootStage: undefined, isStoppedByEdit: false }),
    );
    this.settle();
  }

  boot(node: Node) {
    if (node.neverBoots) return;
    node.bootStage = "disk";
    this.script(
      node,
      [15, () => Object.assign(node, { on: true, mute: false, stuckAt: node.breaksAt })],
      [30, () => (node.bootStage = "control-plane")],
      [45, () => (node.bootStage = undefined)],
    );
  }

  /** The node's own last guard, as in `unhealthy_peer`. Its check and its stop are one moment here. */
  private isHeldByPeers(node: Node) {
    const isFit = (peer: Node) => peer === node || (node.isServing ? peer.isServing : peer.isMember);
    return node.isMember && !this.nodes.every(isFit);
  }

  private restored({ data, config: { restore } }: Node, config) {
    return config.restore > (data ?? restore) && { data: config.restore, servedMinor: undefined };
  }

  private stop(node: Node, config) {
    this.onStop(node, config);
    node.isStoppedByEdit = true;
  }

  /** As `apply-plan`: gives false if it refuses, and reverts a plan that stops the node serving. */
  private apply(node: Node, plan): boolean {
    const hash = hashOf(plan);
    if (node.changingTo || node.bootStage === "disk") return true;
    const isRestore = this.restored(node, plan);
    if (hash === hashOf(node.config) && !isRestore) return !(node.failure = undefined);
    if (node.failure?.final && node.failure.hash === hash) return false;
    if (isRestore && this.delivery === "bucket") {
      node.heldPlan = hash;
      if (node.cannotCheck) return !(node.failure = { hash, final: true, error: "the backup is damaged" });
      node.checked = plan.restore;
      if (this.permitted < plan.restore) return true;
    }
    if (isRestore) this.onRestore(node, plan.restore);
    const step = plan.minor - (node.servedMinor ?? plan.minor);
    const catchesUp = step > 0 && this.nodes.some((peer) => peer.isServing && peer.config.minor === plan.minor);
    const wrongVersion = step !== 0 &&
      step !== 1 &&
      !catchesUp && { final: step < 0 || this.nodes.length === 1, error: "wrong version" };
    const sickPeer = this.isHeldByPeers(node) && { final: false, error: "a peer is unhealthy" };
    const refusal = !isRestore && (node.refuses || wrongVersion || sickPeer);
    if (refusal) return !(node.failure = { hash, ...refusal });

    const isReverted = plan.isBad && node.isServing && !isRestore && step === 0;
    this.stop(node, plan);
    Object.assign(node, { changingTo: plan, bootStage: undefined });
    const outcome = isReverted
      ? { failure: { hash, final: true, error: "reverted" } }
      : { failure: undefined, config: { ...plan, type: node.config.type, os: node.config.os } };
    this.script(node, [
      21,
      () => Object.assign(node, outcome, isRestore, { changingTo: undefined, stuckAt: node.breaksAt }),
    ]);
    this.settle();
    return true;
  }

  /** A new instance, another instance type, or a reboot into another release. */
  private restart(node: Node, config) {
    this.stop(node, config);
    this.crash(node);
    // An empty member of a new cluster waits for the backup.
    const data = !this.formed && this.restored(node, config);
    Object.assign(node, data, { config, isStoppedByEdit: true, failure: undefined });
    this.boot(node);
  }

  private async changeOverSsh(node: Node, wanted, operation, until) {
    const isOsUpdate = operation === "os-update";
    if (isOsUpdate ? wanted.os === node.config.os : node.published === wanted) return;
    if (!isOsUpdate) node.published = undefined;
    await until(() => node.on && !node.mute && !node.changingTo && node.bootStage !== "disk");
    // Somebody asked for this run, so a plan that failed before is tried again.
    node.failure = undefined;
    if (isOsUpdate && !this.isHeldByPeers(node)) this.restart(node, { ...node.config, os: wanted.os });
    else if (isOsUpdate || !this.apply(node, wanted)) throw new Interrupted(`${node.name} refused`);
    await until(() => node.on && (isOsUpdate ? node.isServing : !node.changingTo));
    if (isOsUpdate) return;
    if (hashOf(node.config) !== hashOf(wanted)) throw new Interrupted(`${node.name} failed`);
    node.published = wanted;
  }

  private restoreOn({ data, servedData, checked, heartbeat }: Node) {
    if (this.restoreFrom === 0) return undefined;
    if (servedData === this.restoreFrom) return "served";
    const reported = this.delivery === "ssh" ? checked : heartbeat?.restore?.request;
    if (reported !== this.restoreFrom) return "due";
    return data === this.restoreFrom ? "begun" : "checked";
  }

  read = () => {
    if (this.delivery === "ssh") {
      const answer = (node: Node) =>
        node.on && !node.mute
          ? { report: node.status(), restore: this.restoreOn(node) }
          : { unreachable: "timed out", restore: this.restoreFrom > 0 ? "unknown" : undefined };
      return readingOf(Object.fromEntries(this.nodes.map((node) => [node.name, answer(node)])));
    }
    const observe = (node: Node) =>
      [
        node.name,
        { report: node.heartbeat, published: hashOf(node.published), restore: this.restoreOn(node) },
      ] as const;
    return { formed: this.formed, observations: Object.fromEntries(this.nodes.map(observe)) };
  };

  wantedOf(targets, minor: number, options = {}) {
    return {
      controllers: this.nodes.map(({ name, index }) => ({ name, target: targets[index] })),
      kubernetesVersion: `1.${minor}.0`,
      waitForReady: true,
      skipHealthChecks: false,
      replaceable: this.delivery === "bucket" ? INSTANCE_ADVICE : undefined,
      ...options,
    };
  }

  /** One `pulumi up`, while somebody else calls `pass`. @param configs One for each controller. */
  async update(configs, { operation = "update", timeoutMs = 20 * MINUTE, ...options } = {}) {
    let isInterrupted = false;
    this.interrupt = () => (isInterrupted = true);
    [this.turns, this.restoreFrom] = [[], configs[0].restore];
    const sleep = async (milliseconds: number) => {
      await new Promise<void>((resolve) => this.after(milliseconds, resolve));
      if (isInterrupted) throw new Interrupted("interrupted");
    };
    const until = async (isDone: () => boolean) => {
      for (const deadline = this.now + timeoutMs; !isDone(); await sleep(TICK)) {
        if (this.now >= deadline) throw new Interrupted("a step timed out");
      }
    };
    const targets = configs.map((config) =>
      operation === "os-update"
        ? { osVersion: String(config.os) }
        : { configHash: hashOf(config), instanceType: config.type },
    );
    const change = async (name: string) => {
      const node = this.nodes.find((each) => each.name === name);
      const wanted = configs[node.index];
      this.turns.push(node.index);
      if (this.failingSteps-- > 0) throw new Interrupted("a step failed");
      if (this.delivery === "ssh") {
        await this.changeOverSsh(node, wanted, operation, until);
        return operation === "os-update" ? {} : targets[node.index];
      }
      node.published = wanted;
      if (node === this.cutOffAt && wanted.machine === node.config.machine) {
        this.cutOffAt = undefined;
        throw new Interrupted("cut off");
      }
      if (wanted.machine !== node.config.machine || wanted.type !== node.config.type) {
        this.restart(node, wanted);
        await sleep(4 * TICK);
      }
      return { ...targets[node.index], node: node.id };
    };
    const read = async () => {
      if (this.failingReads-- > 0) throw new Error("connection reset");
      return this.read();
    };
    const wanted = this.wantedOf(targets, configs[0].minor, options);
    for (const [index, one] of wanted.controllers.entries()) {
      if (this.delivery === "bucket") one.machine = String(configs[index].machine);
    }
    const checkBackup = async () => {
      const able = this.nodes.filter((node) => node.on && !node.mute && !node.cannotCheck);
      for (const node of able) node.checked = this.restoreFrom;
      if (able.length < this.nodes.length) throw new Interrupted("a controller has not checked the backup");
    };
    const releaseRestore = () => (this.permitted = this.restoreFrom);
    const run = new this.RunClass({ operation, wanted }, timeoutMs, this.read(), this.now);
    const effects = { read, change, checkBackup, releaseRestore, releaseWorkers: () => this.onWorkers() };
    try {
      await drive("The cluster", run, effects, { now: () => this.now, sleep, show() {} });
    } finally {
      isInterrupted = true;
    }
  }

  /** Lets time pass until `isDone`. @param isBusy Whether an update is running, which needs its turn after each tick. */
  async pass(isDone: () => boolean, isBusy = () => true) {
    if (isBusy()) await setImmediate();
    while (!isDone()) {
      this.tick();
      if (isBusy()) await setImmediate();
    }
  }
}
