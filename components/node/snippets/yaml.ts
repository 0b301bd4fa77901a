import { LineCounter, parseAllDocuments, type ErrorCode, type Tags } from "yaml";

// The parser's own messages quote the source, which may be secret.
const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; use single quotes",
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and quote a value that holds ": "',
  DUPLICATE_KEY: "this key is already set in the same map; join the two",
  MISSING_CHAR: "a quote, bracket, comma, colon or dash is missing, or the indentation is off",
  TAB_AS_INDENT: "indent with spaces, not tabs",
  TAG_RESOLVE_FAILED: "this value cannot be read as written; quote it",
};

// What pasting leaves behind, which the parser reports as some other fault.
export const DEBRIS: [RegExp, string][] = [
  [/^\s*```/, "remove the Markdown fence"],
  [/^\s*\/\//, "remove the // comment"],
  [/\u00A0/, "replace the no-break spaces with plain ones"],
];

/** Text without its byte order mark, and with Unix line ends. */
export function normalise(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/**
 * Reads every document of a YAML or JSON text; an empty one gives null. Scalars stay strings unless one of `tags`
 * claims them. An error never quotes the text.
 */
export function readYaml(text: string, tags: Tags, maxMiB: number): { documents: unknown[] } | { error: string } {
  const size = Buffer.byteLength(text);
  if (size > maxMiB * 2 ** 20) return { error: `is ${size} bytes, over the limit of ${maxMiB} MiB` };
  if (text.includes("\0") || text.includes("\uFFFD")) {
    return { error: "holds NUL or U+FFFD characters, so its file was not UTF-8; save it as UTF-8" };
  }
  const lineCounter = new LineCounter();
  const parsed = parseAllDocuments(normalise(text), {
    schema: "failsafe",
    customTags: ["null", ...tags],
    merge: true,
    prettyErrors: false,
    logLevel: "error",
    lineCounter,
  });
  const [fault] = parsed.flatMap((document) => [...document.errors, ...document.warnings]);
  if (fault) {
    const { line, col } = lineCounter.linePos(fault.pos[0]);
    const source = normalise(text).split("\n")[line - 1] ?? "";
    const cause =
      DEBRIS.find(([pattern]) => pattern.test(source))?.[1] ??
      CAUSES[fault.code] ??
      "check the indentation and quoting";
    return { error: `is not valid YAML or JSON at line ${line}, column ${col}: ${cause}` };
  }
  try {
    const documents = parsed.map((document): unknown => document.toJS({ maxAliasCount: 1000 }));
    JSON.stringify(documents); // Throws on an alias inside its own anchor.
    return { documents };
  } catch {
    return {
      error: "has a YAML alias that is undefined, circular or used too often; quote a value that starts with *",
    };
  }
}

/** An integer as Go's YAML readers take it: 0644 and 0o644 are octal, and underscores are ignored. */
export const GO_INTEGER = /^[-+]?(0[xX][\da-fA-F_]+|0[bB][01_]+|0[oO][0-7_]+|0[0-7_]*|[1-9][\d_]*)$/;
export const GO_TRUE = /^(true|True|TRUE|y|Y|yes|Yes|YES|on|On|ON)$/;
export const GO_FALSE = /^(false|False|FALSE|n|N|no|No|NO|off|Off|OFF)$/;

export function goInteger(text: string): number {
  const magnitude = Number(text.replace(/[-+_]/g, "").replace(/^0(?=\d)/, "0o"));
  return text.startsWith("-") ? 0 - magnitude : magnitude;
}
