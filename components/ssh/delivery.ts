import type * as sdk from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import type { ControlPlane } from "../cluster/control-plane";
import { seconds } from "../cluster/fields";
import type { Foundation } from "../cluster/platform";
import { lazySdk } from "../engine/lazy";
import { childName, typeToken } from "../engine/naming";
import { scriptPath } from "../node/files";
import { wantedLabels } from "../node/roles";
import { FOLDERS } from "../versions";
import { deliveredPlan, type Delivery, MAY_BOOTSTRAP_FILE, roleOf } from "./documents";
import { isController } from "./machines";
import type { Login, PreparedNode } from "./nodes";

const command = lazySdk<typeof sdk>("@pulumi/command");

/** The provider waits up to this long between two attempts to connect. */
const DIAL_SECONDS = 5;

/** A machine that exists. */
export interface Target extends PreparedNode {
  /** Where Pulumi reaches it. */
  host: pulumi.Input<string>;
  facts: pulumi.Input<{ [Fact in keyof Delivery["facts"]]: pulumi.Input<string> }>;
}

export interface SshDeliveryArgs {
  /** The controllers and then the workers, in the order in which they take a change. */
  targets: Target[];
  /** Each controller's address on the nodes' network, by name. */
  addresses: Record<string, pulumi.Input<string>>;
  controlPlane: ControlPlane;
  login: Login;
}

/** Names are checked DNS names and the rest are numbers, so no word needs quotes. */
const sudo = (script: string, ...words: (string | number)[]): string =>
  ["sudo", scriptPath(script), ...words].join(" ");

/** Hands each machine its plan, one after another. The node itself refuses what is unsafe, and waits until it works again. */
export class SshDelivery extends pulumi.ComponentResource {
  /** Resolves when every machine has its plan and, with `waitForReady`, is ready. */
  readonly ready: pulumi.Output<unknown>;

  constructor(
    { name, spec, clusterId, childOptions }: Foundation,
    { targets, addresses, controlPlane, login }: SshDeliveryArgs,
  ) {
    super(typeToken("SshDelivery"), name, {}, childOptions);
    const timeout = seconds(spec.readyTimeout);
    const checksPeers = !spec.unsafeSkipControllerHealthChecks;

    const run = (
      step: string,
      { machine }: Target,
      on: Target,
      fields: Omit<sdk.remote.CommandArgs, "connection">,
      opts: pulumi.CustomResourceOptions,
    ): sdk.remote.Command => {
      const connection = {
        host: on.host,
        user: "core",
        privateKey: login.privateKey,
        hostKey: on.machine.own.hostKey,
        dialErrorLimit: Math.ceil(timeout / DIAL_SECONDS),
        perDialTimeout: DIAL_SECONDS,
      };
      const args = { ...fields, connection, addPreviousOutputInEnv: false };
      return new command.remote.Command(childName(name, machine.name, step), args, { ...opts, parent: this });
    };

    const plans = new Map(
      targets.map((target) => {
        const { name: machine } = target.machine;
        const own = isController(target.machine)
          ? { addresses, assets: controlPlane.files[machine] }
          : { addresses: {}, assets: {} };
        const delivery = pulumi.output({
          ...own,
          name: machine,
          facts: target.facts,
          clusterId,
          access: controlPlane.access,
          checksPeers,
        });
        return [
          target,
          pulumi.all([target.node, delivery]).apply(([node, known]) => deliveredPlan(node, known as Delivery)),
        ];
      }),
    );
    // A step that fails keeps its old inputs, though the machine may have changed, so reverting the edit would not
    // run it. Each edit therefore gets a mark of its own, and so does going back.
    const edits = new Map(
      targets.map((target) => {
        const args = { byteLength: 4, keepers: { plan: pulumi.unsecret(plans.get(target)!.hash) } };
        return [target, new random.RandomId(childName(name, target.machine.name, "edit"), args, { parent: this }).hex];
      }),
    );
    const onEachEdit = (target: Target, create: string): { create: string; update: pulumi.Output<string> } => ({
      create,
      update: pulumi.interpolate`${create} # ${edits.get(target)}`,
    });

    let previous: pulumi.Resource[] = [];
    const deliver = (step: string, target: Target): pulumi.Resource => {
      const fields = {
        ...onEachEdit(target, sudo("receive-plan", step, timeout)),
        stdin: pulumi.secret(plans.get(target)!.plan),
      };
      const delivered = run(step, target, target, fields, { dependsOn: previous });
      previous = [delivered];
      return delivered;
    };

    const controllers = targets.filter(({ machine }) => isController(machine));
    const workers = targets.filter(({ machine }) => !isController(machine));
    // It runs at creation and never again, so that a reinstalled member cannot start a second cluster.
    const permit = { create: `sudo mkdir -p ${FOLDERS.etcdVolume} && sudo touch ${MAY_BOOTSTRAP_FILE}` };
    const permits = controllers.map((target) =>
      run("may-bootstrap", target, target, permit, { ignoreChanges: ["connection", "create"] }),
    );
    previous = permits;
    for (const target of controllers) deliver("controller-if-down", target);
    for (const target of controllers) deliver("controller", target);
    const controllersDone = previous;

    const workersDone = workers.map((target) => deliver("worker", target));
    const memberships = workers.map((target, index) => {
      const { pool } = target.machine;
      const fields = {
        create: sudo("label-node", "-", target.nodeName),
        stdin: pulumi.unsecret(
          target.served.apply((node) =>
            wantedLabels({ ...node.settings.labels, ...roleOf(node).labels }, node.settings.taints),
          ),
        ),
        delete: sudo("remove-node", target.nodeName, "drainTimeout" in pool ? seconds(pool.drainTimeout) : timeout),
      };
      // When the whole cluster goes nothing is drained, so that a dead one can be destroyed.
      return run("node", target, controllers[0], fields, {
        dependsOn: workersDone[index],
        deletedWith: permits[0],
      });
    });

    const waits = (spec.waitForReady ? targets : []).map((target) => {
      const fields = onEachEdit(target, sudo("await-node", timeout));
      // Not after the labels: a worker that cannot register has no Node to label, and this step says why.
      const dependsOn = isController(target.machine) ? controllersDone : workersDone[workers.indexOf(target)];
      return run("ready", target, target, fields, { dependsOn });
    });
    this.ready = pulumi.all([...controllersDone, ...memberships, ...waits].map((resource) => resource.urn));
    this.registerOutputs();
  }
}
