// Makes a preview speak of machines. Their configs are secret, so each machine also gets a component whose inputs are
// named for what a change does, and hold a digest of each file that does it. Pulumi's own diff tells the rest.
import { createHmac } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { childName, typeToken } from "../engine/naming";
import { EFFECTS, type FileGroups, filesByEffect, filesOfConfig } from "../node/effects";
import { mapValues } from "../text";

/** What a platform does beyond files, such as `is replaced`, each with a value that changes when it does. */
type OtherEffects = Record<string, pulumi.Input<unknown>>;

export class MachinePreviews {
  /** Without it, a digest would confirm a guess at a secret snippet. */
  readonly salt: pulumi.Output<string>;

  constructor(
    name: string,
    private readonly parent: pulumi.Resource,
  ) {
    this.salt = new random.RandomPassword(childName(name, "digests"), { length: 32 }, { parent }).result;
  }

  /**
   * A machine that changes in place.
   * @param plan Its plan, as JSON.
   * @param delivery What hands it the plan. Until that has succeeded, the next preview shows the change again.
   */
  machine(name: string, plan: pulumi.Input<string>, delivery: pulumi.Resource, others: OtherEffects = {}): void {
    const digests = this.digests(plan, (text) => filesByEffect(JSON.parse(text)));
    const effects = EFFECTS.map((effect) => [effect, digests[effect]]);
    this.register("Machine", name, { ...others, ...Object.fromEntries(effects) }, delivery);
  }

  /**
   * A pool whose machines are replaced.
   * @param config Their Ignition config.
   * @param machine A hash that changes whenever they are.
   */
  pool(name: string, config: pulumi.Input<string>, machine: pulumi.Input<string>, delivery: pulumi.Resource): void {
    const { files } = this.digests(config, (text) => ({ files: filesOfConfig(JSON.parse(text)) }));
    this.register("Workers", name, { "are replaced": machine, files }, delivery);
  }

  /** In one `apply`, since each costs memory for every machine. */
  private digests(document: pulumi.Input<string>, groupsOf: (text: string) => FileGroups): pulumi.Output<FileGroups> {
    const digests = pulumi.all([document, this.salt]).apply(([text, salt]) => {
      const digest = (state: string): string => createHmac("sha256", salt).update(state).digest("hex").slice(0, 8);
      return mapValues(groupsOf(text), (files) => mapValues(files, digest));
    });
    return pulumi.unsecret(digests);
  }

  private register(kind: string, name: string, inputs: pulumi.Inputs, dependsOn: pulumi.Resource): void {
    new pulumi.ComponentResource(typeToken(kind), name, inputs, { parent: this.parent, dependsOn });
  }
}
