import { Fabric, Machine, MachineImage, Volume } from "../nodes";
import { CloudState, Instance, ipOf } from "./state";

interface Member {
  /** As local AWS last described it. */
  instance: Instance;
  machine?: Machine;
  /** The last order given. A test may switch the machine itself, and is not overruled. */
  order: "none" | "start" | "stop" | "terminate";
  /** The instance's stops at the last look. */
  stops: number;
}

export interface FleetOptions {
  fabric: Fabric;
  image: MachineImage;
  environment: Record<string, string>;
  log: (line: string) => void;
  onError: (error: Error) => void;
}

/** Keeps one machine for each instance, and each volume where it is attached. */
export class Fleet {
  /** While this is true of an instance, its machine is not started. */
  holdStart: (instance: Instance) => boolean = () => false;
  /** While this is true of an instance, its volumes do not appear in its machine. */
  holdVolumes: (instance: Instance) => boolean = () => false;
  readonly volumes = new Map<string, Volume>();
  private readonly members = new Map<string, Member>();
  /** By address, so that a replacement starts only once its forerunner is off. */
  private readonly work = new Map<string, Promise<void>>();

  constructor(private readonly options: FleetOptions) {}

  /** Those of local AWS, and the terminated ones that are still shutting down. */
  get instances(): Instance[] {
    return [...this.members.values()].map((member) => member.instance);
  }

  machineOf(instanceId: string): Machine | undefined {
    return this.members.get(instanceId)?.machine;
  }

  note(state: CloudState): void {
    for (const instance of state.instances) {
      const member = this.members.get(instance.id);
      if (member) member.instance = instance;
      else this.members.set(instance.id, { instance, order: "none", stops: instance.stops });
    }
  }

  /** Gives the orders that `state` calls for, and does not wait for them. */
  follow(state: CloudState): void {
    for (const member of this.members.values()) {
      const { instance } = member;
      const exists = state.instances.includes(instance);
      const order = !exists ? "terminate" : instance.isRunning ? "start" : "stop";
      // A stop and a start may both fall between two looks.
      if (instance.stops > member.stops) this.give(member, "stop");
      member.stops = instance.stops;
      if (order !== "start" || !this.holdStart(instance)) this.give(member, order);
    }
    for (const { id, instanceId } of state.volumes) this.placeVolume(id, instanceId);
  }

  async cutAllPower(): Promise<void> {
    const cut = (): Promise<unknown> => Promise.all([...this.members.values()].map((m) => m.machine?.cutPower()));
    // The first cut ends the shutdowns under way, and the second what was about to start.
    await cut();
    await Promise.all(this.work.values());
    await cut();
  }

  private give(member: Member, order: "start" | "stop" | "terminate"): void {
    if (order === member.order) return;
    member.order = order;
    const { address } = member.instance;
    const before = this.work.get(address) ?? Promise.resolve();
    this.work.set(address, before.then(() => this[order](member)).catch(this.options.onError));
  }

  private async start(member: Member): Promise<void> {
    const { fabric, image, environment, log } = this.options;
    const { instance } = member;
    member.machine ??= await Machine.create(fabric, {
      name: instance.id,
      hostname: `ip-${ipOf(instance).replaceAll(".", "-")}`,
      address: instance.address,
      userData: Buffer.from(instance.userData, "base64"),
      image,
      environment,
    });
    log(`Starting ${describe(instance)}`);
    member.machine.powerOn();
  }

  private async stop({ instance, machine }: Member): Promise<void> {
    if (machine?.isOn) this.options.log(`Shutting down ${describe(instance)}`);
    await machine?.shutDown();
  }

  private async terminate(member: Member): Promise<void> {
    await this.stop(member);
    const { instance, machine } = member;
    this.members.delete(instance.id);
    for (const volume of this.volumes.values()) if (machine && volume.machine === machine) volume.attachTo(undefined);
    await machine?.remove();
  }

  private placeVolume(id: string, instanceId: string | null): void {
    if (!this.volumes.has(id)) this.volumes.set(id, new Volume(this.options.fabric, id.replace("-", "")));
    const volume = this.volumes.get(id)!;
    const member = this.members.get(instanceId ?? "");
    const wanted = member && !this.holdVolumes(member.instance) ? member.machine : undefined;
    // A volume is never taken from a machine that is on: two machines would then write to it.
    if (volume.machine !== wanted && !volume.machine?.isOn) volume.attachTo(wanted);
  }
}

function describe(instance: Instance): string {
  return `${instance.id} (${instance.tags.Name ?? "no name"}, ${ipOf(instance)})`;
}
