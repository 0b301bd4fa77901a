import type * as pulumi from "@pulumi/pulumi";
import { type ControlPlanePlace, createControlPlane } from "../cluster/control-plane";
import { settingsOf } from "../cluster/parse";
import type { Built, Foundation } from "../cluster/platform";
import { SshDelivery } from "./delivery";
import type { Login } from "./login";
import { isController } from "./machines";
import type { Target } from "./steps";

/**
 * Makes a cluster of machines that exist, whichever platform they came from.
 * @param startedBy What must have run before any machine is given its plan.
 */
export function buildOverSsh(
  foundation: Foundation,
  targets: (Target & { address: pulumi.Input<string> })[],
  login: Login,
  place: Omit<ControlPlanePlace, "controllers">,
  startedBy: pulumi.Resource[] = [],
): Built {
  const { spec } = foundation;
  const addresses = Object.fromEntries(
    targets.filter(({ machine }) => isController(machine)).map(({ machine, address }) => [machine.name, address]),
  );
  const controlPlane = createControlPlane(foundation, { ...place, controllers: addresses });
  const delivery = new SshDelivery(foundation, { targets, addresses, controlPlane, login, startedBy });
  const done = delivery.ready.apply(() => true);
  return {
    children: [...login.children, delivery],
    controlPlane,
    ready: delivery.ready,
    join: {
      ...controlPlane.access,
      settings: settingsOf(spec),
      poolNames: Object.keys(spec.workerPools),
      workersMayChange: done,
      controllersReady: done,
    },
  };
}
