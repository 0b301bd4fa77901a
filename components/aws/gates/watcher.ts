import type { Heartbeat, Survey } from "./heartbeats";
import { persistently, POLL_MS, type Surroundings } from "./waiting";

/** A controller writes every 10 to 15 seconds, and slower while its own checks time out. */
export const SILENCE_MS = 60_000;

/** Tells live controllers from dead ones by seeing their heartbeats change, so that no two clocks are compared. */
export class Watcher {
  private survey?: Survey;
  private readAt = 0;
  private readonly heardAt = new Map<string, number>();

  constructor(
    private readonly read: () => Promise<Survey>,
    private readonly surroundings: Surroundings,
  ) {}

  async refresh(): Promise<Survey> {
    const startedAt = this.surroundings.now();
    const survey = await persistently(this.read, this.surroundings);
    for (const [name, { time }] of Object.entries(survey.heartbeats)) {
      // It was written after the read before this one, and no more can be known.
      if (this.survey && time !== this.survey.heartbeats[name]?.time) this.heardAt.set(name, this.readAt);
    }
    this.survey = survey;
    this.readAt = startedAt;
    return survey;
  }

  /** Reads until `isDone`, or until `deadline` has passed. */
  async until(isDone: () => boolean, deadline: () => number): Promise<boolean> {
    for (await this.refresh(); !isDone(); await this.refresh()) {
      if (this.surroundings.now() >= deadline()) return false;
      await this.surroundings.sleep(POLL_MS);
    }
    return true;
  }

  /** Its latest heartbeat, however old. */
  last(name: string): Heartbeat | undefined {
    return this.survey?.heartbeats[name];
  }

  get lastReadAt(): number {
    return this.readAt;
  }

  /** Its heartbeat, if that is recent and was written after `since`. */
  live(name: string, since = -Infinity): Heartbeat | undefined {
    const heardAt = this.heardAt.get(name) ?? -Infinity;
    const isLive = heardAt >= since && this.surroundings.now() - heardAt < SILENCE_MS;
    return isLive ? this.last(name) : undefined;
  }
}
