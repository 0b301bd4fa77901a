// Holds a flag to what the real program says of itself. scripts/read-flags.ts writes the lists.
import { isIP } from "node:net";
import { distance } from "fastest-levenshtein";
import { seconds } from "../input/fields";
import type { Findings } from "../input/problems";
import { nearest } from "../input/shape";
import { amount } from "../kubelet/values";
import { readAsset } from "./files";

export interface KnownFlags {
  /** Each flag's type, as Go's flag library names it. */
  types: Record<string, string>;
  /** The values that some flags take, with spaces between them. */
  names: Record<string, string>;
}

let all: Record<string, Record<number, KnownFlags>> | undefined;

/** Those of this minor version or, if there are none, of the nearest. */
export function knownFlags(program: string, minor: number): KnownFlags & { isExact: boolean } {
  const versions = (all ??= JSON.parse(readAsset("flags.json")))[program];
  return { ...(versions[minor] ?? Object.values(versions).at(-1)), isExact: minor in versions };
}

export const GO_BOOLEAN = /^(1|t|true|True|TRUE|T|0|f|false|False|FALSE|F)$/;
const isWhole = (value: string): boolean => /^[-+]?(0|[1-9]\d*)$/.test(value);
const PAIRS = /^([^=,]+=[^,]*(,|$))*$/;

const TYPES: [RegExp, string, (value: string) => boolean][] = [
  [/^bool$/, "true or false", (value) => GO_BOOLEAN.test(value)],
  [
    /^(int32|Level)$/,
    "a whole number below 2^31, with no unit",
    (value) => isWhole(value) && Math.abs(Number(value)) < 2 ** 31,
  ],
  [/^u?int(64)?$/, "a whole number, with no unit or leading zero", isWhole],
  [/^float/, "a number", (value) => /^[-+]?[\d.]+(e-?\d+)?$/.test(value) && !Number.isNaN(Number(value))],
  [/^duration$/, "a duration in h, m, s or ms, such as 1h30m", (value) => seconds(value.replace(/^-/, "")) >= 0],
  [/^quantity$/, "a quantity, such as 1Mi", (value) => amount(value) >= 0],
  [/^ip$/, "an address, with no port", (value) => isIP(value) > 0],
  [
    /^ipport$/,
    "an address and a port, such as 0.0.0.0:10249",
    (value) => value === "" || isIP(value) > 0 || isIP(value.replace(/^\[?(.*?)]?:\d+$/, "$1")) > 0,
  ],
  [
    /^(mapString|stringToString|colonSeparated)/,
    "pairs such as a=b, with commas between them",
    (value) => PAIRS.test(value),
  ],
];

/** A name that is not on a list of this very version is refused only if it looks like a typo. */
export function checkName(
  path: string,
  name: string,
  known: string[],
  kind: string,
  isExact: boolean,
): Partial<Findings> {
  if (known.includes(name)) return {};
  const near = nearest(name, known);
  const fix = near ? `Did you mean ${near}?` : "Remove it";
  const isTypo = near !== undefined && distance(name.toLowerCase(), near.toLowerCase()) <= Math.min(2, name.length / 5);
  if (isExact || isTypo) return { problems: [{ path, message: `${name} is not ${kind}, and would stop it. ${fix}` }] };
  const message = `${name} is not ${kind} in the versions that this package has checked. If yours lacks it too, it will not start`;
  return { warnings: [{ path, message }] };
}

export function checkKnownFlag(
  path: string,
  program: string,
  known: ReturnType<typeof knownFlags>,
  flag: string,
  value: string,
): Partial<Findings> {
  if (["help", "version"].includes(flag))
    return { problems: [{ path, message: `makes ${program} print and exit. Remove it` }] };
  if (!Object.hasOwn(known.types, flag))
    return checkName(path, flag, Object.keys(known.types), `a flag of ${program}`, known.isExact);
  const [, expected, accepts] = TYPES.find(([type]) => type.test(known.types[flag])) ?? [];
  if (accepts?.(value) ?? true) return {};
  return { problems: [{ path, message: `${JSON.stringify(value)} would stop ${program}. Give ${expected}` }] };
}
