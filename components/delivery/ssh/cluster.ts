import type * as pulumi from "@pulumi/pulumi";
import type { ClusterContext } from "../../control-plane/context";
import { type ClusterResources, type ControlPlanePlace, createControlPlane } from "../../control-plane/control-plane";
import { isController } from "../../spec/roster";
import { SshDelivery } from "./delivery";
import type { Login } from "./login";
import type { Founders } from "./resizing";
import type { Host } from "./steps";

/**
 * Makes a cluster of machines that exist, whichever platform they came from.
 * @param place Its `nodes` are admitted beside the targets.
 * @param startedBy What must have run before any machine is given its plan.
 */
export function buildOverSsh(
  context: ClusterContext,
  targets: (Host & { address: pulumi.Input<string> })[],
  login: Login,
  { founders, ...place }: Omit<ControlPlanePlace, "controllers"> & { founders: Founders },
  startedBy: pulumi.Resource[] = [],
): Omit<ClusterResources, "outputs"> & Pick<SshDelivery, "formed"> {
  const { spec, roster } = context;
  const addresses = Object.fromEntries(
    targets.filter(({ machine }) => isController(machine)).map(({ machine, address }) => [machine.name, address]),
  );
  const nodes = { ...Object.fromEntries(targets.map(({ nodeName, address }) => [nodeName, address])), ...place.nodes };
  const workers = targets.filter(({ machine }) => !isController(machine)).map(({ nodeName }) => nodeName);
  const controlPlane = createControlPlane(context, { ...place, controllers: addresses, nodes, workers });
  const delivery = new SshDelivery(context, { targets, addresses, founders, controlPlane, login, startedBy });
  const done = delivery.ready.apply(() => true);
  return {
    children: [...login.children, delivery],
    controlPlane,
    ready: delivery.ready,
    formed: delivery.formed,
    join: {
      ...controlPlane.access,
      settings: roster.settings,
      poolNames: Object.keys(spec.workerPools),
      workersMayChange: done,
      controllersReady: done,
    },
  };
}
