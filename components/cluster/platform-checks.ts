// Exactly one platform, and nothing that only another one would read.
import { checkAws } from "../aws/checks";
import { awsControllerFields, awsPoolFields, awsWorkerFields } from "../aws/schema";
import { checkBareMetal } from "../bare-metal/checks";
import { checkEquinixMetal } from "../equinix-metal/checks";
import { equinixPoolFields } from "../equinix-metal/schema";
import type { Findings, Problem } from "../problems";
import { machinesOf } from "../ssh/machines";
import { bareMetalMachineFields, bareMetalPoolFields, machinePoolFields } from "../ssh/schema";
import { combine, when } from "./checks";
import { isPending } from "./outputs";
import { allPools, type ClusterSpec, type PoolsSpec } from "./schema";

export const PLATFORMS = ["aws", "equinixMetal", "bareMetal"] as const;
type PlatformName = (typeof PLATFORMS)[number];

const AWS_ONLY = Object.keys({ ...awsPoolFields, ...awsControllerFields, ...awsWorkerFields });
const FOREIGN: Record<PlatformName, { pool: string[]; machine: string[] }> = {
  aws: { pool: Object.keys({ ...machinePoolFields, ...equinixPoolFields }), machine: [] },
  equinixMetal: {
    pool: [...AWS_ONLY, ...Object.keys(bareMetalPoolFields)],
    machine: Object.keys(bareMetalMachineFields),
  },
  bareMetal: { pool: [...AWS_ONLY, ...Object.keys(equinixPoolFields)], machine: ["reservationId"] },
};

const subject = (value: unknown): string =>
  typeof value === "object" || isPending(value) ? "is set, but" : String(value);

export function foreignArguments(spec: PoolsSpec, platform: PlatformName): Problem[] {
  const foreign = (path: string, given: object, names: string[]): Problem[] =>
    Object.entries(given).flatMap(([name, value]) =>
      when(names.includes(name), `${path}.${name}`, `${subject(value)} has no meaning on ${platform}. Remove it`),
    );
  const imageOnly = platform === "aws" ? [] : ["imageId", "copyImage"];
  return [
    ...foreign("os", spec.os, imageOnly),
    ...foreign("downloads", spec.downloads, platform === "aws" ? [] : ["ecrCredentialProvider"]),
    ...allPools(spec).flatMap(([path, pool]) => [
      ...foreign(path, pool, FOREIGN[platform].pool),
      ...foreign(`${path}.os`, pool.os, imageOnly),
    ]),
    ...(platform === "aws"
      ? []
      : machinesOf(spec).flatMap(({ path, own }) => foreign(path, own, FOREIGN[platform].machine))),
  ];
}

export function checkPlatform(spec: ClusterSpec): Findings {
  const [platform, ...others] = PLATFORMS.filter((name) => spec[name]);
  if (platform === undefined) {
    return combine({
      problems: when(true, "aws", "is missing. Give exactly one of aws, equinixMetal and bareMetal; `aws: {}` will do"),
    });
  }
  if (others.length > 0) {
    return combine({ problems: when(true, others[0], `stands beside ${platform}. Give exactly one platform`) });
  }
  return combine(
    { problems: foreignArguments(spec, platform) },
    spec.aws ? checkAws(spec, spec.aws) : {},
    spec.equinixMetal ? checkEquinixMetal(spec, spec.equinixMetal) : {},
    spec.bareMetal ? checkBareMetal(spec, spec.bareMetal) : {},
  );
}
