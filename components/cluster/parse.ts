// The one way in for arguments: every problem is reported at once, before any resource is registered.
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { checkAwsPools } from "../aws/checks";
import { checkControlPlane } from "../bootkube/checks";
import { checked, inputError, refuse } from "../engine/failure";
import { checkEtcd } from "../etcd/checks";
import { checkPki } from "../pki/checks";
import type { Findings, Problem } from "../problems";
import { EXAMPLE_VERSION } from "../versions";
import { checkPools, combine } from "./checks";
import { checkDocuments } from "./document-checks";
import { isPlainObject } from "./fields";
import { holdsPending } from "./outputs";
import { checkPlatform, foreignArguments, PLATFORMS } from "./platform-checks";
import { checkWhenResolved, read } from "./read";
import {
  clusterSchema,
  type ClusterSpec,
  poolsSchema,
  type PoolsSpec,
  SETTING_NAMES,
  settingsSchema,
  type SettingsSpec,
} from "./schema";

export interface Parsed<T> {
  spec: T;
  /** Resolves, with the warnings, once every Output among the arguments has and all of them together are valid. */
  resolved: pulumi.Output<Problem[]>;
  /** The warnings that need no Output. */
  warnings: Problem[];
}

const STAND_INS = { kubernetesVersion: EXAMPLE_VERSION, clusterName: "cluster" };

function parse<T>(subject: string, schema: z.ZodType<T>, args: unknown, check: (spec: T) => Findings): Parsed<T> {
  const { value, problems, isEcho } = read(schema, args, STAND_INS);
  if (value === undefined) throw inputError(subject, problems);
  const found = check(value);
  refuse(subject, [...problems, ...found.problems.filter((problem) => !isEcho(problem))]);
  if (!holdsPending(value)) return { spec: value, resolved: pulumi.output(found.warnings), warnings: found.warnings };
  const spec = checkWhenResolved(subject, value);
  const resolved = checked<unknown, Problem[]>(spec, (known) => {
    const late = check(known as T);
    refuse(subject, late.problems);
    return late.warnings;
  });
  return { spec, resolved, warnings: found.warnings };
}

/** In YAML, `aws:` with nothing after it is as good as `aws: {}`, unless another platform is given. */
function withEmptyPlatform(args: Record<string, unknown>): Record<string, unknown> {
  const [empty] = PLATFORMS.filter((name) => args[name] === null);
  return empty && PLATFORMS.every((name) => args[name] == null) ? { ...args, [empty]: {} } : args;
}

export function parseCluster(subject: string, name: string, args: unknown): Parsed<ClusterSpec> {
  const named = isPlainObject(args)
    ? { ...withEmptyPlatform(args), clusterName: args.clusterName ?? name }
    : (args ?? { clusterName: name });
  return parse(subject, clusterSchema, named, (spec) =>
    combine(
      checkPools(spec),
      checkPlatform(spec),
      checkControlPlane(spec),
      checkPki(spec),
      checkEtcd(spec),
      checkDocuments(spec),
    ),
  );
}

/** @param pools `controllers` or `workerPools`, as in a cluster's arguments. */
export function parseAwsPools(subject: string, settings: object, pools: object): Parsed<PoolsSpec> {
  return parse(subject, poolsSchema, { ...settings, ...pools }, (spec) =>
    combine(checkPools(spec), checkAwsPools(spec), { problems: foreignArguments(spec, "aws") }, checkDocuments(spec)),
  );
}

export function parseSettings(settings: unknown): SettingsSpec {
  return parse("The settings", settingsSchema, settings, () => combine()).spec;
}

export function settingsOf(spec: SettingsSpec): SettingsSpec {
  return Object.fromEntries(Object.entries(spec).filter(([name]) => SETTING_NAMES.includes(name))) as SettingsSpec;
}

export function warn(warnings: Problem[], resource: pulumi.Resource): void {
  // The SDK holds every later message, errors too, until this one's resource is registered, which a refusal prevents.
  resource.urn.apply(() => {
    for (const { path, message } of warnings) void pulumi.log.warn(`${path}: ${message}`, resource);
  });
}

/** Shows each warning once, as soon as it is known. */
export function showWarnings(
  { warnings, resolved }: Parsed<unknown>,
  resource: pulumi.Resource,
  isWanted: (warning: Problem) => boolean = () => true,
): void {
  const isNew = (late: Problem): boolean => !warnings.some((early) => isDeepStrictEqual(early, late));
  warn(warnings.filter(isWanted), resource);
  resolved.apply((all) => warn(all.filter(isNew).filter(isWanted), resource));
}
