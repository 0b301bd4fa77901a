// The limits that the `yaml` library cannot hold. It has no limit on depth, `maxAliasCount` counts uses and not bytes,
// `uniqueKeys` takes quadratic time, and a bad alias or merge is reported without a position.
import { type CST, type Document, isAlias, isMap, isScalar, isSeq, Lexer, type LineCounter, Parser } from "yaml";
import type { Pair, ParsedNode } from "yaml";

/** A CustomResourceDefinition takes two levels for each of its own. */
const MOST_DEPTH = 100;
const MOST_ALIASES = 5000;
/** How many times its limit of size a text may have with its aliases written out. */
const MOST_EXPANSION = 4;

export class YamlFault extends Error {
  constructor(
    readonly offset: number,
    fix: string,
    readonly verdict = "is not valid YAML or JSON",
  ) {
    super(fix);
  }
}

const pastLimit = (offset: number, fix: string): YamlFault => new YamlFault(offset, fix, "passes a limit");
const tooDeep = (offset: number): YamlFault => pastLimit(offset, `nest lists and maps at most ${MOST_DEPTH} deep`);

/** Stops early in a text that is far too deep or too long, before the composer takes time and memory over it. */
export function* shallowTokens(source: string, lines: LineCounter, mostTokens: number): Generator<CST.Token> {
  let tokens = 0;
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(source)) {
    yield* parser.next(lexeme);
    if (++tokens > mostTokens)
      throw pastLimit(parser.offset, "it has too many values. Shorten its longest list or map");
    if (parser.stack.length > 2 * MOST_DEPTH) throw tooDeep(parser.offset);
  }
  yield* parser.end();
}

type Entry = Pair<ParsedNode, ParsedNode | null>;

/** A node as it would be with its aliases written out. */
interface Extent {
  node: ParsedNode;
  size: number;
  depth: number;
}

export function checkNodes(documents: Document.Parsed[], source: string, maxMiB: number): void {
  const anchors = new Map<string, Extent>();
  let [aliases, total] = [0, source.length];

  function follow(name: string, offset: number): Extent {
    const extent = anchors.get(name);
    if (!extent) throw new YamlFault(offset, "this alias is undefined or circular; quote a value that starts with *");
    if (++aliases > MOST_ALIASES) throw pastLimit(offset, `use at most ${MOST_ALIASES} aliases`);
    if ((total += extent.size) > MOST_EXPANSION * maxMiB * 2 ** 20) {
      throw pastLimit(offset, `aliases may expand it to at most ${MOST_EXPANSION * maxMiB} MiB`);
    }
    return extent;
  }

  function measure(node: ParsedNode): Extent {
    const [start, end] = node.range;
    if (isAlias(node)) return follow(node.source, start);
    if (node.anchor) anchors.delete(node.anchor);
    const before = total;
    const children = isMap(node) ? node.items.flatMap(({ key, value }) => [key, value]) : isSeq(node) ? node.items : [];
    const depths = children.map((child) => (child ? measure(child).depth : 0));
    const depth = isScalar(node) ? 0 : 1 + depths.reduce((a, b) => Math.max(a, b), 0);
    if (depth > MOST_DEPTH) throw tooDeep(start);
    if (isMap(node)) checkKeys(node.items, (value) => (isAlias(value) ? anchors.get(value.source)?.node : value));
    const extent = { node, size: end - start + total - before, depth };
    if (node.anchor) anchors.set(node.anchor, extent);
    return extent;
  }

  for (const { contents } of documents) {
    anchors.clear();
    if (contents) measure(contents);
  }
}

function checkKeys(entries: Entry[], resolve: (node: unknown) => unknown): void {
  const seen = new Set<string>();
  for (const { key, value } of entries) {
    const fault = (fix: string): YamlFault => new YamlFault(key.range[0], fix);
    const name = resolve(key);
    if (!isScalar(name)) throw fault("a key must be text; fill in or quote a template's {{ }}");
    if (typeof name.value === "symbol") {
      const merged = resolve(value);
      if (!(isSeq(merged) ? merged.items.map(resolve) : [merged]).every(isMap)) throw fault("<< takes only maps");
      continue;
    }
    const text = String(name.value);
    // It would be a key of the level above.
    if (text.startsWith("\u00A0")) throw fault("replace the no-break spaces with plain ones");
    if (seen.has(text)) throw fault("this key is already set in the same map; join the two");
    seen.add(text);
  }
}
