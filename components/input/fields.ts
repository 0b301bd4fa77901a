// The building blocks of every schema: arguments, snippets and kubelet settings.
import { IPv4, IPv6 } from "ipaddr.js";
import semver from "semver";
import type { z } from "zod";
import { prefixLength } from "../addresses";
import { EXAMPLE_VERSION } from "../versions";
import { fault, HIDDEN, Invalid, invalid, read, reader, report } from "./faults";
import { isPlainObject } from "./shape";

export * from "./containers";
export { HIDDEN, Invalid, invalid };

export function field<T>(readValue: (value: unknown) => T): z.ZodType<T> {
  return reader((value) => {
    try {
      return { value: readValue(value), faults: [] };
    } catch (error) {
      if (!(error instanceof Invalid)) throw error;
      return { faults: [error.fault] };
    }
  });
}

/** A value that another program will read, and that is therefore neither trimmed nor converted. */
export function exact<T>(expected: string, test: RegExp | ((value: unknown) => boolean)): z.ZodType<T> {
  return field((value) => {
    if (test instanceof RegExp ? typeof value === "string" && test.test(value) : test(value)) return value as T;
    throw invalid(expected);
  });
}

export const exactText = exact<string>("text", (value) => typeof value === "string");
export const exactFlag = exact<boolean>("true or false", (value) => typeof value === "boolean");

/** One of these words, or "", which Go programs take for the default. */
export const exactWord = (choices: string): z.ZodType<string> =>
  exact(`one of ${choices.replaceAll(" ", ", ")}`, (value) => ["", ...choices.split(" ")].includes(value as string));

/**
 * Text without the spaces, line ends and byte order mark around it. `parse` returns undefined to refuse it. A whole number
 * counts as its digits, since `pulumi config set` makes one of them; a fraction does not, since 1.10 has become 1.1.
 */
export function text<T>(expected: string, parse: (clean: string) => T | undefined): z.ZodType<T> {
  return field((given) => {
    const value = Number.isSafeInteger(given) ? String(given) : given;
    if (typeof value === "number" || typeof value === "boolean") {
      throw new Invalid(`is a ${typeof value}, not text`, `Put it in quotes, and give ${expected}`);
    }
    const result = typeof value === "string" ? parse(intact(value).trim()) : undefined;
    if (result === undefined) throw invalid(expected);
    return result;
  });
}

/** Refuses what UTF-8, a command line, systemd or Go's YAML cannot carry. */
export function intact(value: string): string {
  if (!/[\0\p{Surrogate}\p{Noncharacter_Code_Point}]/u.test(value)) return value;
  throw new Invalid("holds damaged characters", "Save its source as UTF-8", HIDDEN);
}

export function matching(pattern: RegExp, expected: string): z.ZodType<string> {
  return text(expected, (clean) => (pattern.test(clean) ? clean : undefined));
}

export function lowerCase(pattern: RegExp, expected: string): z.ZodType<string> {
  return text(expected, (clean) => (pattern.test(clean.toLowerCase()) ? clean.toLowerCase() : undefined));
}

export function oneOf<T extends string>(choices: Record<string, T>): z.ZodType<T> {
  const values = Object.values(choices);
  return text(`one of ${values.join(", ")}`, (clean) => values.find((v) => v.toLowerCase() === clean.toLowerCase()));
}

export function integer(least: number, most: number, expected?: string): z.ZodType<number> {
  return field((value) => {
    const number = typeof value === "string" && /^\+?\d+(\.0+)?$/.test(value.trim()) ? Number(value.trim()) : value;
    if (typeof number === "number" && Number.isInteger(number) && number >= least && number <= most) return number;
    throw invalid(expected ?? `a whole number from ${least} to ${most}`);
  });
}

export const flag = field((value) => {
  const word = typeof value === "string" || typeof value === "boolean" ? String(value).trim().toLowerCase() : "";
  if (word === "true" || word === "false") return word === "true";
  throw invalid("true or false");
});

/** A whole document, which may hold secrets. */
export const document = field((value) => {
  if (typeof value === "string") return value;
  throw invalid("the document itself, as a string", { cause: "is not text", ...HIDDEN });
});

const SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/g;

/** A Go duration in seconds, or NaN if it is not one or is negative. */
export function seconds(value: unknown): number {
  if (value === "0") return 0;
  if (typeof value !== "string" || value === "" || value.replace(DURATION_PART, "") !== "") return NaN;
  return [...value.matchAll(DURATION_PART)].reduce((sum, [, amount, unit]) => sum + Number(amount) * SECONDS[unit], 0);
}

export function duration(least: string, most: string): z.ZodType<string> {
  return text(`a duration from ${least} to ${most}, such as 90s or 5m`, (clean) => {
    const [whole, days = 0, rest] =
      /^(?:(\d+)d)?((?:\d+h)?(?:\d+m)?(?:\d+s)?)$/.exec(clean.toLowerCase().replaceAll(" ", "")) ?? [];
    const length = whole ? Number(days) * 86_400 + seconds(rest || "0") : NaN;
    return length >= seconds(least) && length <= seconds(most) ? `${length}s` : undefined;
  });
}

export function version(clean: string): string | undefined {
  const bare = clean.replace(/^v/i, "");
  return /^\d+\.\d+\.\d+$/.test(bare) ? (semver.valid(bare) ?? undefined) : undefined;
}

export const kubernetesVersionText = `a release with all three numbers, such as "${EXAMPLE_VERSION}"`;

const isAddress = (address: string): boolean => IPv4.isValidFourPartDecimal(address);

export const ipv4Address = text("an IPv4 address, such as 192.0.2.10", (clean) =>
  isAddress(clean) ? clean : undefined,
);

function readCidr(clean: string): string | undefined {
  if (isAddress(clean))
    throw new Invalid("has no prefix length", `For that one address, give ${clean}/32`, { fixIfSecret: "Add /32" });
  if (!isAddress(clean.split("/")[0]) || !IPv4.isValidCIDR(clean)) return undefined;
  const range = `${IPv4.networkAddressFromCIDR(clean)}/${prefixLength(clean)}`;
  if (range !== clean)
    throw new Invalid("is not the start of its range", `Give ${range}`, { fixIfSecret: "Set its host bits to 0" });
  return range;
}

export function cidr(widest: number, narrowest: number, why = ""): z.ZodType<string> {
  return text("an IPv4 range, such as 10.8.0.0/16", (clean) => {
    const range = readCidr(clean);
    if (range === undefined || (prefixLength(range) >= widest && prefixLength(range) <= narrowest)) return range;
    throw new Invalid(`has the wrong size${why}`, `Give a range from /${widest} to /${narrowest}`);
  });
}

export const sourceRange = text("an address range, such as 203.0.113.0/24", (clean) => {
  if (!IPv6.isValidCIDR(clean)) return readCidr(clean);
  const [address, length] = IPv6.parseCIDR(clean);
  const start = String(IPv6.networkAddressFromCIDR(clean));
  if (start === String(address)) return `${start}/${length}`;
  const fix = `Give ${address}/128 for that address, or ${start}/${length} for the whole range`;
  throw new Invalid("is not the start of its range", fix, { fixIfSecret: "Set its host bits to 0" });
});

/** Programs disagree on a number such as 010 or 0x8 in an address: octal to one, decimal to another. */
export function refuseAmbiguousHost(host: string): void {
  if (!/^((\d+|0x[\da-f]*)(\.|$))+$/i.test(host) || isAddress(host)) return;
  throw new Invalid("has an address that programs read differently", "Give four numbers, with no leading zeros");
}

const DNS_LABEL = "[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?";
export const DNS_NAME = new RegExp(`^(?=.{1,253}$)${DNS_LABEL}(?:\\.${DNS_LABEL})*$`);

export const dnsName = text("a DNS name: letters, digits, dashes and dots", (clean) => {
  const name = clean.toLowerCase().replace(/\.$/, "");
  if (name.includes(".")) refuseAmbiguousHost(name);
  return DNS_NAME.test(name) ? name : undefined;
});

export const httpUrl = text("an http or https URL", (clean) => {
  refuseAmbiguousHost(/^[a-z]+:\/*(?:[^/]*@)?([^:/?#]*)/i.exec(clean)?.[1] ?? "");
  const url = URL.canParse(clean) && !/\s/.test(clean) ? new URL(clean) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url.href : undefined;
});

/** Unlike zod's own, it does not await a promise among the arguments. */
export function preprocess<T>(change: (value: unknown) => unknown, schema: z.ZodType<T>): z.ZodType<T> {
  return reader((value) => read(schema, change(value)));
}

/** A map's entry with nothing after its name. */
export const orEmpty = <T>(schema: z.ZodType<T>): z.ZodType<T> => preprocess((value) => value ?? {}, schema);

/** For a required argument: once it is reported, the checks across arguments go on with `placeholder`. */
export function withPlaceholder<T>(schema: z.ZodType<T>, placeholder: T): z.ZodType<T> {
  return reader((given) => {
    const { value = placeholder, faults } = read(schema, given);
    return { value, faults };
  });
}

const MOST_DEPTH = 8;

/** The paths in `value` of what YAML cannot hold: an Output, a function, an instance of a class. */
function foreignParts(value: unknown, path: PropertyKey[]): PropertyKey[][] {
  const isNested = Array.isArray(value) || isPlainObject(value);
  if (!isNested) return value == null || ["string", "number", "boolean"].includes(typeof value) ? [] : [path];
  if (path.length > MOST_DEPTH) return [path.slice(0, 1)];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, part]) => foreignParts(part, [...path, key]));
}

export const freeForm = exact<Record<string, unknown>>("an object", isPlainObject).superRefine((value, context) => {
  const fix = "Give text, numbers, booleans, and lists and maps of those";
  report(context, { faults: foreignParts(value, []).map((at) => fault("is not plain data", fix, { at, ...HIDDEN })) });
});
