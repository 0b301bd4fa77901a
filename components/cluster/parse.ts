// Reads the arguments of the public components, and runs every check on their roster.
import { checkControlPlane } from "../bootkube/checks";
import { refuse } from "../engine/failure";
import { read } from "../input/faults";
import { combine, type Findings, type Problem, when } from "../input/problems";
import { isPlainObject, valueAt } from "../input/shape";
import { awsPlatform } from "../platforms/aws/platform";
import { checkAwsPools } from "../platforms/aws/spec/checks";
import type { Platform } from "../platforms/platform";
import { checkPki } from "../spec/checks/certificates";
import { checkEtcd } from "../spec/checks/etcd";
import { checkPools } from "../spec/checks/pools";
import { parse, type Parsed } from "../spec/parse";
import { describe } from "../spec/read";
import { type Roster, rosterOf } from "../spec/roster";
import { clusterName, clusterSchema, type ClusterSpec, poolsSchema, type PoolsSpec } from "../spec/schema/cluster";
import { checkDocuments } from "./document-checks";
import { PLATFORMS } from "./platforms";

export interface Resolved<Spec> extends Parsed<Spec> {
  roster: Roster;
}

const PLATFORM_NAMES = PLATFORMS.map(({ name }) => name);
const SCHEMAS = { cluster: clusterSchema(PLATFORMS), pools: poolsSchema(PLATFORMS) };

export const settingsFor = ({ name }: Platform, spec: object): unknown => (spec as Record<string, unknown>)[name];
const platformsIn = (spec: object): Platform[] => PLATFORMS.filter((platform) => settingsFor(platform, spec));
const rosterOn = (platform: Platform | undefined, spec: PoolsSpec): Roster =>
  rosterOf(spec, platform?.machine !== undefined);

/** What only another platform would read. */
function foreignArguments(platform: Platform, { settings, pools, members }: Roster): Problem[] {
  const ofPools = ({ controllers, workers, machine, reads = [] }: Platform): string[] => [
    ...Object.keys({ ...controllers, ...workers, ...(machine && { machines: true }) }),
    ...reads,
  ];
  const foreign = (namesOf: (each: Platform) => string[]): string[] =>
    [...new Set(PLATFORMS.flatMap(namesOf))].filter((name) => !namesOf(platform).includes(name));
  const find = (prefix: string, given: object, names: string[]): Problem[] =>
    names.flatMap((name) => {
      const value = valueAt(given, name.split("."));
      const subject = typeof value === "object" ? "is set, but" : String(value);
      return when(value !== undefined, prefix + name, `${subject} has no meaning on ${platform.name}. Remove it`);
    });
  const [inPools, inMachines] = [
    foreign(ofPools),
    platform.machine ? foreign(({ machine = {} }) => Object.keys(machine)) : [],
  ];
  return [
    ...find("", settings, inPools),
    ...pools.flatMap(({ path, given }) => find(`${path}.`, given, inPools)),
    ...members.flatMap(({ path, own }) => find(`${path}.`, own, inMachines)),
  ];
}

function checkPlatform(spec: ClusterSpec, roster: Roster): Partial<Findings> {
  const [platform, other] = platformsIn(spec);
  if (platform === undefined) {
    const message = `is missing. Give exactly one of ${PLATFORM_NAMES.join(", ")}; \`aws: {}\` will do`;
    return { problems: [{ path: "aws", message }] };
  }
  if (other)
    return { problems: when(true, other.name, `is set together with ${platform.name}. Give exactly one platform`) };
  return combine({ problems: foreignArguments(platform, roster) }, platform.check(roster, settingsFor(platform, spec)));
}

/** In YAML, `aws:` with nothing after it is as good as `aws: {}`, unless another platform is given. */
function withEmptyPlatform(args: Record<string, unknown>): Record<string, unknown> {
  const empty = PLATFORM_NAMES.find((name) => args[name] === null);
  return empty && PLATFORM_NAMES.every((name) => args[name] == null) ? { ...args, [empty]: {} } : args;
}

/** Without `clusterName`, the resource's own name must do as one. */
function refuseName(subject: string, name: string): void {
  const problems = read(clusterName, name).faults.map((fault) => describe(fault, name, ["name"]));
  refuse(
    subject,
    problems.map(({ path, message }) => ({ path, message: `${message}, or set clusterName` })),
  );
}

export function parseCluster(
  subject: string,
  name: string,
  args: unknown,
): Resolved<ClusterSpec> & { platform: Platform } {
  const named = isPlainObject(args)
    ? { ...withEmptyPlatform(args), clusterName: args.clusterName ?? name }
    : (args ?? { clusterName: name });
  if (!isPlainObject(args) || args.clusterName == null) refuseName(subject, name);
  const parsed = parse(subject, SCHEMAS.cluster, named, (spec) => {
    const platform: Platform | undefined = platformsIn(spec)[0];
    const roster = rosterOn(platform, spec);
    return combine(
      checkPools(roster),
      checkPlatform(spec, roster),
      checkControlPlane(spec),
      checkPki(spec),
      checkEtcd(roster),
      checkDocuments(roster, { addOns: platform?.addOns?.(roster, settingsFor(platform, spec)) }),
    );
  });
  const [platform] = platformsIn(parsed.spec);
  return { ...parsed, platform, roster: rosterOn(platform, parsed.spec) };
}

/** For a standalone pool, which is on AWS. @param pools `controllers` or `workerPools`, as in a cluster's arguments. */
export function parsePools(subject: string, settings: object, pools: object): Resolved<PoolsSpec> {
  const parsed = parse(subject, SCHEMAS.pools, { ...settings, ...pools }, (spec) => {
    const roster = rosterOn(awsPlatform, spec);
    const problems = foreignArguments(awsPlatform, roster);
    // A worker pool has none of the controllers' own settings, against which those of the cluster would be checked.
    const own = { ...roster, pools: "controllers" in pools ? roster.pools : roster.workers };
    return combine(checkPools(roster), checkAwsPools(roster), { problems }, checkEtcd(roster), checkDocuments(own));
  });
  return { ...parsed, roster: rosterOn(awsPlatform, parsed.spec) };
}
