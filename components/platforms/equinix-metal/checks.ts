import { checkMachines, repeats } from "../../delivery/ssh/checks";
import { combine, type Findings, when } from "../../input/problems";
import { plainPart } from "../../spec/read";
import type { EquinixMetalSpec, EquinixRoster } from "./schema";
import { isSdkInstalled } from "./sdk";

const CLOSED =
  "Equinix closed Equinix Metal on 30 June 2026, and this platform has been tested under mocks only. Use bareMetal for machines that exist";

export function checkEquinixMetal(roster: EquinixRoster, metal: EquinixMetalSpec): Findings {
  const { pools, members: machines, controllerNames: controllers } = roster;
  const { apiController, assetStore } = metal;
  const problems = [
    ...when(
      !isSdkInstalled(),
      "equinixMetal",
      "needs its SDK, which is optional. Run: npm install @pulumi/equinix-metal",
    ),
    ...pools.flatMap(({ path, given, os }) =>
      when(
        os.channel === "lts",
        `${given.os.channel ? `${path}.` : ""}os.channel`,
        "lts has no image on Equinix Metal. Give stable, beta or alpha",
      ),
    ),
    ...when(
      roster.controllers.metro,
      "controllers.metro",
      `${roster.controllers.metro} is set, but controllers are in equinixMetal.metro. Remove it`,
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
  const common = checkMachines(roster, "equinixMetal", metal);
  return combine({ problems, warnings: [{ path: "equinixMetal", message: CLOSED }] }, common);
}
