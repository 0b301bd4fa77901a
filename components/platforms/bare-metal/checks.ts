import { isIP } from "node:net";
import { overlaps } from "../../addresses";
import { checkMachines, checkPrivateAddress, repeats } from "../../delivery/ssh/checks";
import { hasCredentials } from "../../delivery/ssh/served-proxy";
import { checkPrograms, checkSnippets, parseSnippet } from "../../ignition/snippets";
import { combine, type Findings, type Problem, when } from "../../input/problems";
import { kernelArgumentFault } from "../../node/needs";
import type { Snippet } from "../../node/settings";
import { clusterRanges, overlapProblems } from "../../spec/checks/network";
import { plainPart } from "../../spec/read";
import { knownTexts } from "../../spec/resolve";
import { isController } from "../../spec/roster";
import type { SettingsSpec } from "../../spec/schema/cluster";
import { checkAddresses } from "./address-checks";
import { INSTALLER_OWN } from "./boot-files";
import { installationOf, installerSnippetsAt } from "./installer";
import { type BareMetalSpec, type MetalMachine, type MetalRoster, SMALLEST_DISK } from "./schema";

const REQUIRED = {
  mac: "the MAC of the port that it boots from",
  address: "its IPv4 address",
  installDisk: "the disk to install on, best as /dev/disk/by-id/...; none is ever guessed",
};
const PARTITION = /(-part\d+|\/(sd|vd|xvd|hd)[a-z]+\d+|\/(nvme\d+n|mmcblk)\d+p\d+)$/;
const UNSTABLE_NAME = /^\/dev\/((sd|vd|xvd|hd)[a-z]+|nvme\d+n\d+)$/;

function checkAddress(spec: SettingsSpec, path: string, address: string | undefined): Problem[] {
  const range = clusterRanges(spec.network).find(
    ({ cidr }) => address !== undefined && overlaps(`${address}/32`, cidr),
  );
  return when(range, path, `${address} lies in ${range?.name}, ${range?.cidr}. Move one of the two`);
}

function checkMachine(spec: SettingsSpec, { path, own }: MetalMachine): Findings {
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
    warnings: [
      ...when(
        UNSTABLE_NAME.test(installDisk),
        `${path}.installDisk`,
        `${installDisk} may be another disk at the next boot. Prefer its name under /dev/disk/by-id`,
      ),
      ...when(
        installDisk === SMALLEST_DISK && own.reinstall,
        `${path}.installDisk`,
        "is smallest, and reinstall lets the installer wipe that disk, whatever it holds. Prefer its name under /dev/disk/by-id",
      ),
      ...when(
        own.wipeOtherDisks,
        `${path}.wipeOtherDisks`,
        "is true: each installation of this machine ERASES ALL ITS FIXED DISKS, and not only installDisk",
      ),
    ],
  };
}

function checkFirewall(spec: SettingsSpec, metal: BareMetalSpec, machines: MetalMachine[]): Problem[] {
  const { privateCidrs } = metal;
  if (privateCidrs === undefined) {
    return (["sshAllowedCidrs", "apiAllowedCidrs"] as const).flatMap((name) =>
      when(
        metal[name],
        `bareMetal.${name}`,
        "is set, but there is no firewall without privateCidrs. Give the machines' networks there",
      ),
    );
  }
  const [pods, services] = clusterRanges(spec.network);
  const outside = machines.flatMap(({ name, own: { address } }) =>
    address ? checkPrivateAddress("bareMetal", privateCidrs, name, address) : [],
  );
  return [
    ...privateCidrs.flatMap((cidr, index) =>
      overlapProblems({ name: `bareMetal.privateCidrs[${index}]`, cidr }, [pods, services]),
    ),
    ...outside.slice(0, 1),
  ];
}

function checkInstallerSnippets(metal: BareMetalSpec, machines: MetalMachine[]): Findings {
  const plainAt = (path: string, list: BareMetalSpec["installerSnippets"] = []): Snippet[] =>
    installerSnippetsAt(path, knownTexts(list));
  const owns = machines.map(({ path, own }) => plainAt(path, own.installerSnippets)).filter((own) => own.length > 0);
  const findings = [[], ...owns].flatMap((own) => {
    const parsed = [...plainAt("bareMetal", metal.installerSnippets), ...own].map(({ path, text }) => ({
      path,
      ...parseSnippet(text, path),
    }));
    const configs = parsed.flatMap(({ path, config }) => (config ? { path, config } : []));
    return [...parsed, { problems: checkSnippets(configs, INSTALLER_OWN) }, checkPrograms(configs)];
  });
  return combine(...findings);
}

/** What may keep an installer from getting the release that is meant. */
function checkDownloads(spec: SettingsSpec, metal: BareMetalSpec, machines: MetalMachine[]): Findings {
  const installations = machines.map((machine) => installationOf(metal, machine));
  const architectures = installations
    .filter((_, index) => !machines[index].pool.mirrorUrl)
    .map(({ os }) => os.architecture);
  const proxy = plainPart(spec.proxy?.httpsProxy ?? spec.proxy?.httpProxy);
  return {
    problems: when(
      metal.mirrorUrl && new Set(architectures).size > 1,
      "bareMetal.mirrorUrl",
      `${metal.mirrorUrl} can mirror only one architecture. Give the pools of the other a mirrorUrl of their own`,
    ),
    warnings: [
      ...when(
        installations.some(({ os, mirrorUrl }) => mirrorUrl && os.version === "current"),
        "os.version",
        "is not set, so each machine installs whatever the mirror's folder current holds that day. Give a release",
      ),
      ...when(
        (hasCredentials(proxy) || proxy?.startsWith("socks")) && installations.some(({ mirrorUrl }) => !mirrorUrl),
        "proxy",
        "needs a password or SOCKS, and an installer has neither. Set bareMetal.mirrorUrl, or let Flatcar's server be reached without",
      ),
    ],
  };
}

export function checkBareMetal(roster: MetalRoster, metal: BareMetalSpec): Findings {
  const { settings: spec, pools, members } = roster;
  const { apiEndpoint, virtualIp } = metal;
  const machines = members.filter(({ pool }) => pool.machines);
  const owner = machines.find(({ own }) => own.address === apiEndpoint);
  const problems = [
    ...pools.flatMap((pool) =>
      when(
        !pool.machines,
        `${pool.path}.machines`,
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
    ...checkFirewall(spec, metal, machines),
    ...checkAddresses(spec, metal, machines),
    ...metal.kernelArgs.flatMap((one) =>
      when(kernelArgumentFault(one), "bareMetal.kernelArgs", `${one} ${kernelArgumentFault(one)}`),
    ),
  ];
  const warnings = when(
    owner && machines.filter(isController).length > 1,
    "bareMetal.apiEndpoint",
    `${apiEndpoint} is ${owner?.name} alone, so workers lose the API with it. Set bareMetal.virtualIp, or use a load balancer`,
  );
  const common = checkMachines(roster, "bareMetal", metal);
  return combine(
    { problems, warnings },
    common,
    checkInstallerSnippets(metal, machines),
    checkDownloads(spec, metal, machines),
    ...machines.map((machine) => checkMachine(spec, machine)),
  );
}
