// The order in which controllers take a change. It knows nothing of resources: the pool asks it whose turn it is.
import { failure } from "../../engine/failure";
import { hasEtcd, isReady, isServing, type NodeStatus } from "../../node/status";
import { beginsUpgrade } from "../../node/upgrades";
import type { Survey } from "./heartbeats";
import { RESUME, type Surroundings } from "./waiting";
import { describeController, isAsWanted, type Wanted } from "./wanted";
import { SILENCE_MS, Watcher } from "./watcher";

export interface Controller {
  name: string;
  instanceType: string;
  configHash: Promise<string>;
  /** Lets its config and instance change, and gives the instance's id once they have. */
  change(): Promise<string>;
}

export interface RolloutOptions {
  kubernetesVersion: string;
  timeoutMs: number;
  waitForReady: boolean;
  skipHealthChecks: boolean;
  /** Every member is to give up its data for a backup. */
  restoring?: boolean;
}

/** What a controller must show before the rollout goes on. */
type Bar = (status: NodeStatus) => boolean;
const hasReported: Bar = (status) => !status.changing;

/** How long a member that is on its way up may stay at one stage. */
const PATIENCE_MS = 120_000;

export function sickUpgrade(kubernetesVersion: string, fault: string): Error {
  return failure(
    `kubernetesVersion cannot move to ${kubernetesVersion} while a controller is unhealthy. ` +
      `Set it back and repair the controller first:\n  - ${fault}`,
  );
}

export class Rollout {
  private readonly watcher: Watcher;
  private readonly changed = new Map<string, Wanted>();
  /** The live controllers, as they were before anything changed. */
  private before: Record<string, NodeStatus | undefined> = {};
  /** Those whose last heartbeat was found dead, with the instance that wrote it. */
  private dead: Record<string, NodeStatus | undefined> = {};
  private blockedByOldFault = false;

  constructor(
    private readonly controllers: Controller[],
    private readonly options: RolloutOptions,
    read: () => Promise<Survey>,
    private readonly surroundings: Surroundings,
  ) {
    this.watcher = new Watcher(read, surroundings);
  }

  /** Resolves when every controller has had its turn. */
  async changeAll(): Promise<void> {
    const { formed } = await this.watcher.refresh();
    // On a first boot no member can be healthy before the others exist.
    if (!formed || this.options.skipHealthChecks || this.options.restoring) {
      await Promise.all(this.controllers.map((controller) => this.change(controller)));
      // New workers must not join the data that is about to go.
      if (formed && this.options.restoring) await this.gateAll(isServing, "The restore has not finished");
      return;
    }
    await this.takeStock();
    this.refuseUpgradeOfTheSick();
    const order = this.controllers.toSorted((a, b) => this.healthOf(a.name) - this.healthOf(b.name));
    for (const [index, controller] of order.entries()) {
      await this.change(controller);
      const later = order.slice(index + 1);
      if (!this.options.waitForReady && (await this.areAsTheyWere([controller, ...later]))) continue;
      if (await this.yieldsToTheDead(controller, later[0])) continue;
      await this.gateAfter(controller, later);
    }
  }

  /** After `changeAll` has failed: a fault that was there before holds up no pool, so long as none would overtake. */
  workersMayChangeAnyway(): boolean {
    const serving = this.controllers.flatMap(({ name }) => this.watcher.live(name) ?? []).filter(isServing);
    const versions = this.controllers.flatMap(({ name }) => this.watcher.last(name)?.kubernetesVersion ?? []);
    return (
      this.blockedByOldFault &&
      serving.length > this.controllers.length / 2 &&
      versions.every((version) => version === this.options.kubernetesVersion)
    );
  }

  waitUntilReady(): Promise<void> {
    return this.gateAll(isReady, "The cluster is not healthy");
  }

  private gateAll(bar: Bar, heading: string): Promise<void> {
    return this.gate(new Map(this.controllers.map(({ name }) => [name, bar])), heading);
  }

  private async change(controller: Controller): Promise<void> {
    const instanceId = await controller.change();
    this.changed.set(controller.name, { ...controller, instanceId, configHash: await controller.configHash });
  }

  private async takeStock(): Promise<void> {
    const names = this.controllers.map(({ name }) => name);
    const deadline = this.surroundings.now() + SILENCE_MS * 0.75;
    this.surroundings.show("listening for each controller's heartbeat");
    await this.watcher.until(
      () => names.every((name) => this.watcher.live(name) || !this.watcher.last(name)),
      () => deadline,
    );
    for (const name of names) {
      this.before[name] = this.watcher.live(name);
      this.dead[name] = this.before[name] ? undefined : this.watcher.last(name);
    }
  }

  /** The lowest goes first: it has the least to take from the quorum. */
  private healthOf(name: string): number {
    const status = this.before[name];
    return status === undefined ? 0 : 1 + Number(hasEtcd(status)) + Number(isServing(status));
  }

  private refuseUpgradeOfTheSick(): void {
    const { kubernetesVersion } = this.options;
    const known = this.controllers.flatMap(({ name }) => this.watcher.last(name) ?? []);
    const sick = this.controllers.find(({ name }) => this.healthOf(name) < 3);
    if (sick && beginsUpgrade(kubernetesVersion, known)) throw sickUpgrade(kubernetesVersion, this.describe(sick.name));
  }

  private async isAsItWas({ name, instanceType, configHash }: Controller): Promise<boolean> {
    const status = this.before[name] ?? this.dead[name];
    const isSameInstance = (this.changed.get(name)?.instanceId ?? status?.node) === status?.node;
    return status?.configHash === (await configHash) && status.instanceType === instanceType && isSameInstance;
  }

  private async areAsTheyWere(controllers: Controller[]): Promise<boolean> {
    return (await Promise.all(controllers.map((controller) => this.isAsItWas(controller)))).every(Boolean);
  }

  /** One dead controller must not keep another from its repair, where the living show that etcd does not need that one. */
  private async yieldsToTheDead(controller: Controller, next: Controller | undefined): Promise<boolean> {
    if (next === undefined || this.healthOf(next.name) > 0) return false;
    const living = this.controllers.flatMap(({ name }) => this.before[name] ?? []);
    const members = living.filter(hasEtcd).length;
    const isSpare = members > this.controllers.length / 2 || (members === 0 && living.length > 0);
    return isSpare && (await this.isAsItWas(controller));
  }

  /** A member serves only with a quorum, so one that does proves that there is one. */
  private hasQuorum(): boolean {
    return this.controllers.flatMap(({ name }) => this.watcher.live(name) ?? []).some(hasEtcd);
  }

  /** Where the quorum was lost, this controller cannot serve until the next has had its turn too. */
  private async needsTheNext(name: string, next: Controller | undefined, heading: string): Promise<boolean> {
    if (next === undefined || this.controllers.some((each) => this.healthOf(each.name) >= 2)) return false;
    await this.gate(new Map([[name, hasReported]]), heading);
    // A silent controller may be a working member that cannot report, and then this one soon finds the quorum.
    const deadline = this.surroundings.now() + (this.watcher.live(next.name) ? 0 : PATIENCE_MS);
    const isFound = await this.watcher.until(
      () => this.hasQuorum() || (!this.watcher.live(next.name) && this.isHopeless(name)),
      () => deadline,
    );
    return !isFound;
  }

  private async gateAfter({ name }: Controller, later: Controller[]): Promise<void> {
    const untouched = later.map((next) => next.name).join(", ");
    const heading = `The change stopped at ${name}${untouched && `, and has not touched ${untouched}`}`;
    this.blockedByOldFault = this.healthOf(name) < 3;
    if (await this.needsTheNext(name, later[0], heading)) return;

    // Everything that worked must work still, and all that has had its turn must serve.
    const bars = new Map<string, Bar>();
    for (const { name: other } of this.controllers) {
      if (this.changed.has(other) || this.healthOf(other) === 3) bars.set(other, isServing);
    }
    const before = this.before[name];
    // The last one's add-ons may need a pool's edit, so only an upgrade holds the pools for them.
    const isUpgraded = before?.kubernetesVersion !== this.options.kubernetesVersion;
    if (before && isReady(before) && (later.length > 0 || isUpgraded)) bars.set(name, isReady);

    // A fault that this update does nothing about is waited for only while it is mending.
    const serving = this.controllers.filter((each) => this.healthOf(each.name) === 3).length;
    const isLeftAlone = serving > this.controllers.length / 2 && (await this.areAsTheyWere(this.controllers));
    await this.gate(bars, heading, { patienceMs: this.blockedByOldFault && isLeftAlone ? PATIENCE_MS : Infinity });

    // A heartbeat counts for a minute, which is too old a promise on which to stop the next controller.
    if (!(await this.areAsTheyWere(later.slice(0, 1)))) {
      await this.gate(bars, heading, { since: this.watcher.lastReadAt });
    }
  }

  private isAsWanted(name: string, status: NodeStatus): boolean {
    return isAsWanted(status, this.changed.get(name));
  }

  /** Waiting cannot help: the node has given up on this config or has no data, or it was dead and nothing has been done to it. */
  private isHopeless(name: string): boolean {
    const [wanted, live, dead] = [this.changed.get(name), this.watcher.live(name), this.dead[name]];
    if (live) {
      const hasGivenUp = live.failure?.final === true && live.failure.hash === wanted?.configHash;
      return live.node === wanted?.instanceId && (hasGivenUp || (live.dataLost && this.isAsWanted(name, live)));
    }
    return dead !== undefined && dead.node === wanted?.instanceId && dead.instanceType === wanted.instanceType;
  }

  /** Counts only heartbeats written after `since`, and gives up when no stage has changed for `patienceMs`. */
  private async gate(
    bars: Map<string, Bar>,
    heading: string,
    { since = -Infinity, patienceMs = Infinity } = {},
  ): Promise<void> {
    const waiting = (): string[] =>
      [...bars].flatMap(([name, bar]) => {
        const status = this.watcher.live(name, since);
        return status && this.isAsWanted(name, status) && bar(status) ? [] : name;
      });
    const deadline = this.surroundings.now() + this.options.timeoutMs;
    let progress = { stages: "", at: 0 };
    const passed = await this.watcher.until(
      () => {
        const stages = [...bars.keys()].map((name) => `${name}: ${this.stageOf(name)}`).join(", ");
        if (stages !== progress.stages) progress = { stages, at: this.surroundings.now() };
        this.surroundings.show(stages);
        return waiting().length === 0;
      },
      () => (waiting().some((name) => this.isHopeless(name)) ? 0 : Math.min(deadline, progress.at + patienceMs)),
    );
    if (!passed)
      throw failure([`${heading}:`, ...waiting().map((name) => `  - ${this.describe(name)}`), RESUME].join("\n"));
  }

  private stageOf(name: string): string {
    const status = this.watcher.live(name);
    if (status === undefined) return "no heartbeat yet";
    return status.changing || !this.isAsWanted(name, status) ? "changing" : status.stage;
  }

  private describe(name: string): string {
    return describeController(name, this.changed.get(name), this.watcher);
  }
}
