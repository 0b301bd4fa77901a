import { z } from "zod";
import type { ScalarTag } from "yaml";
import type { Findings } from "../input/problems";
import { type Fields, isPlainObject, valueAt } from "../input/shape";
import { GO_FALSE, GO_INTEGER, GO_TRUE, goInteger, readYaml } from "../input/yaml";

const MAX_MANIFEST_MIB = 8;
const GO_FLOAT = /^([-+]?(\.\d+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

function scalar(name: string, test: RegExp, read: (text: string) => boolean | number): ScalarTag {
  const resolve: ScalarTag["resolve"] = (text, onError) => {
    const value = read(text);
    const inexact = /^[-+]?\d+$/.test(text) && !Number.isSafeInteger(value);
    if (inexact || !Number.isFinite(Number(value))) onError("JSON cannot hold this number exactly");
    return value;
  };
  return { tag: `tag:yaml.org,2002:${name}`, default: true, test, resolve };
}

/** kubectl's YAML is 1.1 without its dates and base-60 numbers: 0644 is octal and `yes` is true, but 12:30 is text. */
const KUBECTL_SCALARS = [
  scalar("bool", GO_TRUE, () => true),
  scalar("bool", GO_FALSE, () => false),
  scalar("int", GO_INTEGER, goInteger),
  scalar("float", GO_FLOAT, (text) => Number(text.replaceAll("_", ""))),
  { tag: "tag:yaml.org,2002:binary", resolve: (text: string) => Buffer.from(text, "base64").toString() },
];

/** By text. The checks, the audit and the rendering each ask, and a published manifest can have megabytes. */
const readings = new Map<string, ReturnType<typeof readYaml>>();

/**
 * Reads YAML documents or JSON as kubectl does, with Lists flattened. Manifests may be secret, so messages give
 * positions and never values. Callers share the objects, and must not change them.
 */
export function parseManifests(text: string, path: string): Findings & { objects: Record<string, unknown>[] } {
  if (!readings.has(text)) readings.set(text, readYaml(text, KUBECTL_SCALARS, MAX_MANIFEST_MIB));
  const yaml = readings.get(text)!;
  if ("error" in yaml) return { problems: [{ path, message: yaml.error }], warnings: [], objects: [] };

  const found = yaml.documents.flatMap((document, index) =>
    document === null ? [] : flatten(document, `document ${index + 1}`),
  );
  const problems = found.flatMap(({ object, place }) =>
    [...faultsOf(object)].map((fault) => ({ path, message: `${place} ${fault}` })),
  );
  const warnings = found.length === 0 ? [{ path, message: "holds no objects" }] : [];
  return { problems, warnings, objects: problems.length > 0 ? [] : found.map(({ object }) => object as Fields) };
}

function flatten(object: unknown, place: string): { object: unknown; place: string }[] {
  if (!isPlainObject(object) || typeof object.kind !== "string" || !object.kind.endsWith("List"))
    return [{ object, place }];
  const { apiVersion, kind, items } = object;
  if (items !== null && !Array.isArray(items)) return [{ object, place }];
  // The API server leaves the type out of the items of a typed list, such as a ConfigMapList.
  const inherited = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
  return (items ?? []).flatMap((item, index) =>
    flatten(isPlainObject(item) ? { ...inherited, ...item } : item, `${place}, item ${index + 1}`),
  );
}

/** A custom kind may also begin in lower case, and hold hyphens. */
const kindPattern = (apiVersion: unknown): RegExp =>
  String(apiVersion).includes(".") ? /^[A-Za-z][A-Za-z\d-]*$/ : /^[A-Z][A-Za-z\d]*$/;

function* faultsOf(object: unknown): Generator<string> {
  if (!isPlainObject(object))
    return yield "is not a Kubernetes object; pass a manifest's text, not a file name, URL or bare list";
  for (const field of ["apiVersion", "kind", "metadata.name"]) {
    const value = valueAt(object, field.split("."));
    if (value === undefined || value === null || value === "") yield `has no ${field}`;
    else if (typeof value !== "string") yield `needs text as its ${field}; quote it`;
  }
  const names = [
    object.apiVersion,
    object.kind,
    valueAt(object, ["metadata", "name"]),
    valueAt(object, ["metadata", "namespace"]),
  ];
  if (names.some((name) => /\p{Cc}|^\s|\s$/u.test(String(name ?? ""))))
    yield "has a line break or a stray space in its kind or name; remove it";
  else if (typeof object.kind === "string" && object.kind && !kindPattern(object.apiVersion).test(object.kind))
    yield `has the kind ${JSON.stringify(object.kind)}, which no cluster knows; spell it as kubectl api-resources does, such as ConfigMap`;
  if (typeof (names[3] ?? "") !== "string") yield "needs text as its metadata.namespace; quote it";
  const holdsText = object.apiVersion === "v1" && ["ConfigMap", "Secret"].includes(String(object.kind));
  for (const field of ["metadata.labels", "metadata.annotations", ...(holdsText ? ["data", "stringData"] : [])]) {
    const values = valueAt(object, field.split(".")) ?? {};
    if (!isPlainObject(values) || Object.values(values).some((value) => value !== null && typeof value !== "string")) {
      yield `needs a map of text as its ${field}; quote values such as 1, true and yes`;
    } else if (field === "data" && object.kind === "Secret") {
      // The API server skips line breaks.
      const plain = Object.keys(values).find(
        (key) => !z.base64().safeParse(String(values[key] ?? "").replace(/[\r\n]/g, "")).success,
      );
      if (plain !== undefined) yield `needs base64 as its data.${plain}; encode it, or move it to stringData`;
    }
  }
}
