// The schemas of objects, lists and maps. A section or a map reports a faulty entry and goes on without it.
import type { z } from "zod";
import { type Fault, fault, HIDDEN, invalid, read, reader, type Reading } from "./faults";
import { isPlainObject, nearest } from "./shape";

/** A schema for each property of a public interface. With `satisfies`, a property on one side only fails to compile. */
export type FieldsOf<Args> = Record<keyof Args, z.ZodType>;

const refused = (found: Fault): Reading<never> => ({ faults: [found] });

function faultsUnder(key: PropertyKey, { value, faults }: Reading<unknown>): Fault[] {
  const depthOf = ({ depth = 0 }: Fault): number => (value === undefined ? 1 : depth + 1);
  return faults.map((each) => ({ ...each, at: [key, ...each.at], depth: depthOf(each) }));
}

const faultsIfEmpty = new WeakMap<z.core.$ZodType, Reading<never>>();

/** For an argument whose default would be a bad surprise, as when a list's last range has been commented out. */
export function notLeftEmpty<Schema extends z.ZodType>(
  schema: Schema,
  fix = "List the ranges, or remove the key to let everyone in",
): Schema {
  faultsIfEmpty.set(schema, refused(fault("is empty", fix)));
  return schema;
}

const MOST_UNKNOWN_KEYS = 100;

export function unknownKey(key: string, known: string[], noun = "a known key"): Fault {
  const near = nearest(key, known);
  const advice = near ? `Did you mean ${near}?` : `Use one of: ${known.join(", ")}`;
  // In YAML, {count:3} is a key with no value.
  const fix = known.includes(key.split(":")[0]) ? "Put a space after the colon" : advice;
  return fault(`is not ${noun}`, fix, { code: "unknown-key", at: [key], depth: 1, ...HIDDEN });
}

export type Explain = (key: string, known: string[], value: unknown) => Fault | undefined;

export const unknownArgument: Explain = (key, known, value) =>
  value === undefined ? undefined : unknownKey(key, known, "an argument");

/** An object with known keys. A misspelt one is never dropped. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
  explain = unknownArgument,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  return reader((given) => {
    if (!isPlainObject(given)) return refused(invalid(`an object with any of: ${known.join(", ")}`).fault);
    const unknown = Object.keys(given).filter((key) => !known.includes(key));
    if (unknown.length > MOST_UNKNOWN_KEYS) {
      return refused(fault(`has ${unknown.length} unknown keys`, `Use only: ${known.join(", ")}`, HIDDEN));
    }
    const faults = unknown.flatMap((key) => explain(key, known, given[key]) ?? []);
    const value: Record<string, unknown> = {};
    let isUsable = true;
    for (const [key, schema] of Object.entries(shape) as [string, z.ZodType][]) {
      // An empty YAML value is null, and means what leaving the key out does.
      let entry = (given[key] === null && faultsIfEmpty.get(schema)) || read(schema, given[key] ?? undefined);
      faults.push(...faultsUnder(key, entry));
      if (entry.faults.length > 0 && entry.value === undefined) entry = read(schema, undefined);
      if (entry.value !== undefined) value[key] = entry.value;
      else if (entry.faults.length > 0) isUsable = false;
    }
    return { value: isUsable ? (value as z.output<z.ZodObject<Shape>>) : undefined, faults };
  });
}

const tooMany = (size: number, limit: number): Reading<never> =>
  refused(fault(`has ${size} entries`, `Give at most ${limit}`, HIDDEN));

/** A faulty entry drops the whole list, since the others' positions would shift. */
export function list<T>(item: z.ZodType<T>, limit = Infinity): z.ZodType<T[]> {
  return reader((given) => {
    if (!Array.isArray(given)) return refused(fault("is not a list", "Put it in square brackets", HIDDEN));
    if (given.length > limit) return tooMany(given.length, limit);
    const entries = Array.from(given, (entry) => read(item, entry));
    const faults = entries.flatMap((entry, index) => faultsUnder(index, entry));
    return { value: faults.length > 0 ? undefined : entries.map((entry) => entry.value as T), faults };
  });
}

/** A map whose keys are checked and cleaned too. */
export function map<T>(key: z.ZodType<string>, item: z.ZodType<T>, limit = Infinity): z.ZodType<Record<string, T>> {
  return reader((given) => {
    if (!isPlainObject(given)) {
      return refused(fault("is not a map", "Give an object, keyed by name", { hidesValue: Array.isArray(given) }));
    }
    if (Object.keys(given).length > limit) return tooMany(Object.keys(given).length, limit);
    const entries = new Map<string, T>();
    const faults = Object.entries(given).flatMap(([typed, value]) => {
      if (value === undefined) return [];
      const [name, entry] = [read(key, typed), read(item, value)];
      if (entries.has(name.value!)) name.faults.push(fault("repeats the name of another entry", "Remove one of them"));
      if (name.faults.length === 0 && entry.value !== undefined) entries.set(name.value!, entry.value);
      const ofName = name.faults.map((each) => ({ ...each, key: typed }));
      return [...faultsUnder(typed, { faults: ofName }), ...faultsUnder(typed, entry)];
    });
    return { value: Object.fromEntries(entries), faults };
  });
}
