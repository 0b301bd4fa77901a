import { Composer, LineCounter, type Tags } from "yaml";
import { checkNodes, shallowTokens, YamlFault } from "./yaml-limits";

const SYNTAX_FIX = "Check the indentation and quoting, and look for tabs, no-break spaces and lines that are not YAML";

/**
 * Reads every document of a YAML or JSON text; an empty one gives null. Scalars stay strings unless one of `tags`
 * claims them. An error never quotes the text.
 */
export function readYaml(
  text: string,
  tags: Tags,
  maxMiB: number,
  mostTokens = Infinity,
): { documents: unknown[] } | { error: string } {
  const size = Buffer.byteLength(text);
  if (size > maxMiB * 2 ** 20) return { error: `is ${size} bytes, over the limit of ${maxMiB} MiB` };
  if (text.includes("\0") || text.includes("\uFFFD")) {
    return { error: "holds NUL or U+FFFD characters, so its file was not UTF-8; save it as UTF-8" };
  }
  // The library does not end a line at a lone CR, and counts a byte order mark as a column.
  const source = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lines = new LineCounter();
  const composer = new Composer({
    schema: "failsafe",
    customTags: ["null", ...tags],
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  try {
    const parsed = [...composer.compose(shallowTokens(source, lines, mostTokens))];
    const [fault] = parsed.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
    if (fault?.code === "TAG_RESOLVE_FAILED")
      throw new YamlFault(fault.pos[0], "this value cannot be read as written; quote it");
    // Its code, because the library's message quotes the text.
    if (fault) throw new YamlFault(fault.pos[0], `${fault.code.toLowerCase().replaceAll("_", " ")}. ${SYNTAX_FIX}`);
    checkNodes(parsed, source, maxMiB);
    return { documents: parsed.map((document): unknown => document.toJS({ maxAliasCount: -1 })) };
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    const { line, col } = lines.linePos(error.offset);
    return { error: `${error.verdict} at line ${line}, column ${col}: ${error.message}` };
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
