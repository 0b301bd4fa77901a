// Holds each address of the site to the others that must agree with it.
import { IPv4 } from "ipaddr.js";
import { overlaps } from "../../addresses";
import { type Problem, when } from "../../input/problems";
import { checkOutsideCluster, type NamedAddress, siteAddresses, urlAddress } from "../../spec/checks/network";
import { plainPart } from "../../spec/read";
import { isController } from "../../spec/roster";
import type { SettingsSpec } from "../../spec/schema/cluster";
import type { BareMetalSpec, MetalMachine } from "./schema";

const subnetOf = ({ own: { address, network } }: MetalMachine): string | undefined =>
  address && network && `${address}/${network.prefixLength}`;

/** A /31 has no such addresses. */
function isEndOf(subnet: string, address: string): boolean {
  const ends = [IPv4.networkAddressFromCIDR(subnet), IPv4.broadcastAddressFromCIDR(subnet)];
  return !subnet.endsWith("/31") && ends.map(String).includes(address);
}

/** What machines need before the cluster runs, and so cannot be one of them. */
function infrastructure(spec: SettingsSpec, metal: BareMetalSpec, machines: MetalMachine[]): NamedAddress[] {
  const ofMachines = machines.flatMap(({ path, pool, own }) => [
    ...(own.network?.gateway ? [{ path: `${path}.network.gateway`, address: own.network.gateway }] : []),
    ...(own.network?.dns ?? []).map((address) => ({ path: `${path}.network.dns`, address })),
    ...urlAddress(`${path}.bootScriptUrl`, own.bootScriptUrl),
    ...urlAddress(`${pool.path}.mirrorUrl`, pool.mirrorUrl),
  ]);
  const urls = {
    bootUrl: metal.bootUrl,
    mirrorUrl: metal.mirrorUrl,
    bootScriptUrl: metal.bootScriptUrl,
    "assetStore.url": metal.assetStore?.url,
  };
  const all = [
    ...Object.entries(urls).flatMap(([name, url]) => urlAddress(`bareMetal.${name}`, plainPart(url))),
    ...ofMachines,
    ...siteAddresses(spec).filter(({ path }) => !path.startsWith("timeServers")),
  ];
  return [...new Map(all.toReversed().map((one) => [one.address, one])).values()].reverse();
}

function checkVirtualIp(virtualIp: string, controllers: MetalMachine[]): Problem[] {
  const problem = (found: MetalMachine | undefined, fault: string): Problem[] =>
    when(
      found,
      "bareMetal.virtualIp",
      `${virtualIp} ${fault} the network of ${found?.name}, ${found && subnetOf(found)}. Give a free address of the controllers' network`,
    );
  const routed = controllers.filter(subnetOf);
  return [
    ...problem(
      routed.find((one) => !overlaps(subnetOf(one)!, `${virtualIp}/32`)),
      "is announced by ARP, and lies outside",
    ),
    ...problem(
      routed.find((one) => isEndOf(subnetOf(one)!, virtualIp)),
      "is the first or the last address of",
    ),
  ];
}

export function checkAddresses(spec: SettingsSpec, metal: BareMetalSpec, machines: MetalMachine[]): Problem[] {
  const { virtualIp } = metal;
  const needed = infrastructure(spec, metal, machines);
  const users = new Map(needed.map(({ address, path }) => [address, path]));
  const claimed: NamedAddress[] = [
    ...machines.flatMap(({ path, own: { address } }) => (address ? { path: `${path}.address`, address } : [])),
    ...(virtualIp ? [{ path: "bareMetal.virtualIp", address: virtualIp }] : []),
  ];
  return [
    ...checkOutsideCluster(
      spec.network,
      needed.filter(({ path }) => /^(bareMetal|controllers|workerPools)\./.test(path)),
    ),
    ...claimed.flatMap(({ path, address }) => {
      const user = users.get(address);
      // A machine may serve names to the others, once it runs.
      const isTaken = user && (path.endsWith("virtualIp") || !user.endsWith(".dns"));
      return when(
        isTaken,
        path,
        `${address} is also at ${user}, and two hosts would answer for it. Give a free address`,
      );
    }),
    ...(virtualIp ? checkVirtualIp(virtualIp, machines.filter(isController)) : []),
    ...machines.flatMap((machine) => {
      const [subnet, { address = "", network }] = [subnetOf(machine), machine.own];
      const { mtu = 0 } = spec.network;
      return [
        ...Object.entries({ address, "network.gateway": network?.gateway }).flatMap(([name, given]) =>
          when(
            subnet && given && isEndOf(subnet, given),
            `${machine.path}.${name}`,
            `${given} is the first or the last address of ${subnet}, which no host may have. Correct it, or prefixLength`,
          ),
        ),
        ...when(
          mtu > (network?.mtu ?? Infinity),
          `${machine.path}.network.mtu`,
          `${network?.mtu} cannot carry network.mtu, ${mtu}. Make the two agree`,
        ),
      ];
    }),
  ];
}
