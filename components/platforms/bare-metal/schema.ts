import type { z } from "zod";
import { apiHost, folderUrl, privateRanges, sourceRanges, sshFields } from "../../delivery/ssh/schema";
import * as is from "../../input/fields";
import type { MachineRoster } from "../../spec/roster";
import { input, secretInput } from "../../spec/schema/outputs";
import { documents, type MachineSpec, type SpecOf } from "../../spec/schema/pools";
import type { BareMetalArgs, BareMetalMachineArgs, BareMetalPoolArgs, BondArgs, MachineNetworkArgs } from "./args";

const mac = is.text("a MAC such as 52:54:00:a1:9c:ae", (clean) => {
  const digits = clean.toLowerCase().replace(/[:. -]/g, "");
  // Some tools drop each byte's leading zero.
  const bytes = /^([0-9a-f]{1,2}[:-]){5}[0-9a-f]{1,2}$/i.test(clean) ? clean.toLowerCase().split(/[:-]/) : undefined;
  const pairs = bytes ?? (/^[0-9a-f]{12}$/.test(digits) ? digits.match(/../g) : undefined);
  if (pairs && parseInt(pairs[0], 16) % 2 === 1)
    throw new is.Invalid("is a multicast address", "Give the port's own MAC");
  return pairs?.map((pair) => pair.padStart(2, "0")).join(":");
});

const BOND_MODES = ["active-backup", "802.3ad", "balance-rr", "balance-xor", "balance-tlb", "balance-alb", "broadcast"];

const network = is.section({
  prefixLength: is.integer(8, 31),
  gateway: is.ipv4Address.optional(),
  dns: is.list(is.ipv4Address, 3),
  vlan: is.integer(1, 4094).optional(),
  bond: is
    .section({
      macs: is.list(mac, 7),
      mode: is.oneOf(Object.fromEntries(BOND_MODES.map((mode) => [mode, mode]))).default(BOND_MODES[0]),
    } satisfies is.FieldsOf<BondArgs>)
    .optional(),
  mtu: is.integer(1280, 9216).optional(),
} satisfies is.FieldsOf<MachineNetworkArgs>);

export const SMALLEST_DISK = "smallest";

const installDisk = is.text(
  `a whole disk, such as /dev/disk/by-id/wwn-0x5000c500a1b2c3d4, or ${SMALLEST_DISK}`,
  (clean) => {
    if (clean.toLowerCase() === SMALLEST_DISK) return SMALLEST_DISK;
    return /^\/dev\/[\w.:+=@#/-]*\w$/.test(clean) ? clean : undefined;
  },
);

const shellCommand = is.field((value) => {
  if (typeof value === "string" && value.trim() !== "") return value.trim().replaceAll("\r\n", "\n");
  throw is.invalid("a shell command", is.HIDDEN);
});

export const bareMetalMachineFields = {
  mac: mac.optional(),
  address: is.ipv4Address.optional(),
  installDisk: installDisk.optional(),
  wipeOtherDisks: is.flag.optional(),
  reinstall: is.integer(0, 1_000_000).optional(),
  network: network.optional(),
  installerSnippets: documents.optional(),
  bootScriptUrl: folderUrl.optional(),
  networkBootCommand: secretInput(shellCommand).optional(),
} satisfies is.FieldsOf<BareMetalMachineArgs>;

export const bareMetalPoolFields = { mirrorUrl: folderUrl.optional() } satisfies is.FieldsOf<BareMetalPoolArgs>;

const kernelArg = is.text(
  "one kernel argument, such as console=ttyS0,115200, with no space, quote, $ or #",
  (clean) => {
    if (/^(initrd|ignition\.|flatcar\.first_boot)/.test(clean))
      throw new is.Invalid("is set by the boot script", "Remove it");
    // In YAML's brackets, isolcpus=0,1 is two entries.
    if (/^\d[^=]*$/.test(clean))
      throw new is.Invalid(
        "is not a kernel argument",
        "If it is part of the one before, put that in quotes, comma and all",
      );
    return /^\w[\w.,:=+/@%-]*$/.test(clean) ? clean : undefined;
  },
);

const kernelConsole = is.text(
  "a console, such as tty0 or ttyS1,115200n8",
  (clean) => /^(?:console=)?([a-z]\w*(?:,\w+)*)$/i.exec(clean)?.[1],
);

export const bareMetalSchema = is.section({
  apiEndpoint: apiHost,
  virtualIp: is.ipv4Address.optional(),
  bootUrl: input(folderUrl),
  mirrorUrl: folderUrl.optional(),
  kernelArgs: is
    .list(kernelArg, 30)
    .transform((args) => [...new Set(args)])
    .default([]),
  consoles: is.list(kernelConsole, 8).optional(),
  installerSnippets: documents.default([]),
  bootScriptUrl: folderUrl.optional(),
  privateCidrs: is.notLeftEmpty(privateRanges.optional()),
  sshAllowedCidrs: sourceRanges.optional(),
  apiAllowedCidrs: is.notLeftEmpty(sourceRanges.optional()),
  ...sshFields,
} satisfies is.FieldsOf<BareMetalArgs>);

export type BareMetalSpec = z.output<typeof bareMetalSchema>;
export type MetalMachineSpec = MachineSpec & SpecOf<typeof bareMetalMachineFields>;
export type MetalRoster = MachineRoster<SpecOf<typeof bareMetalPoolFields>, MetalMachineSpec>;
export type MetalMachine = MetalRoster["members"][number];
