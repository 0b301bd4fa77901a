import { combine, when } from "../cluster/checks";
import { plainPart } from "../cluster/read";
import { mergedOs } from "../cluster/resolve";
import { allPools, type ClusterSpec } from "../cluster/schema";
import type { Findings } from "../problems";
import { checkMachines, repeats } from "../ssh/checks";
import { isController, machinesOf } from "../ssh/machines";
import type { EquinixMetalSpec } from "./schema";
import { isSdkInstalled } from "./sdk";

const CLOSED =
  "Equinix closed Equinix Metal on 30 June 2026, and this platform has been tested under mocks only. Use bareMetal for machines that exist";

export function checkEquinixMetal(spec: ClusterSpec, metal: EquinixMetalSpec): Findings {
  const machines = machinesOf(spec);
  const controllers = machines.filter(isController).map(({ name }) => name);
  const { apiController, assetStore } = metal;
  const problems = [
    ...when(
      !isSdkInstalled(),
      "equinixMetal",
      "needs its SDK, which is optional. Run: npm install @pulumi/equinix-metal",
    ),
    ...allPools(spec).flatMap(([path, pool]) =>
      when(
        mergedOs(spec.os, pool.os).channel === "lts",
        `${pool.os.channel ? `${path}.` : ""}os.channel`,
        "lts has no image on Equinix Metal. Give stable, beta or alpha",
      ),
    ),
    ...when(
      spec.controllers.metro,
      "controllers.metro",
      `${spec.controllers.metro} is set, but controllers are in equinixMetal.metro. Remove it`,
    ),
    ...repeats(
      machines.map(({ path, own }) => {
        const id = plainPart(own.reservationId);
        return { path: `${path}.reservationId`, value: id === "next-available" ? undefined : id };
      }),
    ),
    ...when(
      apiController && (metal.apiEndpoint || !controllers.includes(apiController)),
      "equinixMetal.apiController",
      `${apiController} cannot take the reserved address. Give one of ${controllers.join(", ")}, and no apiEndpoint`,
    ),
    ...when(
      assetStore && !assetStore.url,
      "equinixMetal.assetStore.url",
      "is missing. Give the URL at which devices read the folder",
    ),
    ...when(
      metal.sshAllowedCidrs.every((cidr) => cidr.includes(":")),
      "equinixMetal.sshAllowedCidrs",
      `${JSON.stringify(metal.sshAllowedCidrs)} would lock Pulumi out. Include the IPv4 address that it connects from`,
    ),
  ];
  const common = checkMachines(spec, "equinixMetal", metal.sshPrivateKey);
  return combine({ problems, warnings: [{ path: "equinixMetal", message: CLOSED }] }, common);
}
