import { isIP } from "node:net";
import { overlaps } from "../addresses";
import { clusterRanges, combine, when } from "../cluster/checks";
import { mergedOs } from "../cluster/resolve";
import { allPools, type ClusterSpec } from "../cluster/schema";
import type { Findings, Problem } from "../problems";
import { checkMachines, repeats } from "../ssh/checks";
import { isController, type Machine, machinesOf } from "../ssh/machines";
import type { BareMetalSpec } from "./schema";

const REQUIRED = {
  mac: "the MAC of the port that it boots from",
  address: "its IPv4 address",
  installDisk: "the disk to install on, best as /dev/disk/by-id/...; none is ever guessed",
};
const PARTITION = /(-part\d+|\/(sd|vd|xvd|hd)[a-z]+\d+|\/(nvme\d+n|mmcblk)\d+p\d+)$/;
const UNSTABLE_NAME = /^\/dev\/((sd|vd|xvd|hd)[a-z]+|nvme\d+n\d+)$/;

function checkAddress(spec: ClusterSpec, path: string, address: string | undefined): Problem[] {
  const range = clusterRanges(spec.network).find(
    ({ cidr }) => address !== undefined && overlaps(`${address}/32`, cidr),
  );
  return when(range, path, `${address} lies in ${range?.name}, ${range?.cidr}. Move one of the two`);
}

function checkMachine(spec: ClusterSpec, { path, own }: Machine): Findings {
  const { address, network, installDisk = "" } = own;
  const isOffLink =
    address && network?.gateway && !overlaps(`${address}/${network.prefixLength}`, `${network.gateway}/32`);
  return {
    problems: [
      ...Object.entries(REQUIRED).flatMap(([name, what]) =>
        when(!(name in own), `${path}.${name}`, `is missing. Give ${what}`),
      ),
      ...checkAddress(spec, `${path}.address`, address),
      ...when(PARTITION.test(installDisk), `${path}.installDisk`, `${installDisk} is a partition. Give the whole disk`),
      ...when(
        isOffLink,
        `${path}.network.gateway`,
        `${network?.gateway} is outside ${address}/${network?.prefixLength}. Correct one of them`,
      ),
      ...when(
        network?.dns.length === 0,
        `${path}.network.dns`,
        "[] is empty, and no image could be pulled. Give a name server",
      ),
    ],
    warnings: when(
      UNSTABLE_NAME.test(installDisk),
      `${path}.installDisk`,
      `${installDisk} may be another disk at the next boot. Prefer its name under /dev/disk/by-id`,
    ),
  };
}

export function checkBareMetal(
  spec: ClusterSpec,
  { apiEndpoint, virtualIp, mirrorUrl, sshPrivateKey }: BareMetalSpec,
): Findings {
  const machines = machinesOf(spec).filter(({ pool }) => pool.machines);
  const owner = machines.find(({ own }) => own.address === apiEndpoint);
  const systems = new Set(machines.map(({ pool }) => mergedOs(spec.os, pool.os).architecture ?? "amd64"));
  const problems = [
    ...allPools(spec).flatMap(([path, pool]) =>
      when(
        !pool.machines,
        `${path}.machines`,
        "is missing. Give each machine by name, with its mac, address and installDisk",
      ),
    ),
    ...repeats(
      machines.flatMap(({ path, own }) => [
        { path: `${path}.mac`, value: own.mac },
        ...(own.network?.bond?.macs ?? []).map((value, index) => ({
          path: `${path}.network.bond.macs[${index}]`,
          value,
        })),
      ]),
    ),
    ...repeats([
      ...machines.map(({ path, own }) => ({ path: `${path}.address`, value: own.address })),
      { path: "bareMetal.virtualIp", value: virtualIp },
    ]),
    ...checkAddress(spec, "bareMetal.virtualIp", virtualIp),
    ...checkAddress(spec, "bareMetal.apiEndpoint", isIP(apiEndpoint) && !virtualIp && !owner ? apiEndpoint : undefined),
    ...when(
      virtualIp && isIP(apiEndpoint) && apiEndpoint !== virtualIp,
      "bareMetal.apiEndpoint",
      `${apiEndpoint} is not the virtualIp, ${virtualIp}. Give that, or a name for it`,
    ),
    ...when(
      owner && !isController(owner),
      "bareMetal.apiEndpoint",
      `${apiEndpoint} is the worker ${owner?.name}. Give a controller's`,
    ),
    ...when(
      mirrorUrl && systems.size > 1,
      "bareMetal.mirrorUrl",
      `${mirrorUrl} can mirror only one architecture. Remove it, or use one`,
    ),
  ];
  const warnings = when(
    owner && machines.filter(isController).length > 1,
    "bareMetal.apiEndpoint",
    `${apiEndpoint} is ${owner?.name} alone, so workers lose the API with it. Set bareMetal.virtualIp, or use a load balancer`,
  );
  const common = checkMachines(spec, "bareMetal", sshPrivateKey !== undefined);
  return combine({ problems, warnings }, common, ...machines.map((machine) => checkMachine(spec, machine)));
}
