// Writes sdk-docs/api.md from the doc comments of all that components/index.ts exports.

import { writeFileSync } from "node:fs";
import path from "node:path";
import { format, resolveConfig } from "prettier";
import ts from "typescript";

const ROOT = path.join(__dirname, "..");
export const PAGE = path.join(ROOT, "sdk-docs", "api.md");

export interface Member {
  name: string;
  type: string;
  isOptional: boolean;
  comment: string;
}

export interface Entry {
  name: string;
  kind: "component" | "function" | "object" | "choice";
  comment: string;
  /** A component's arguments, a function's parameters and result, or the interfaces that an object extends. */
  bases: string[];
  members: Member[];
}

function loadProgram(index: string): ts.Program {
  const options = { module: ts.ModuleKind.Node16, target: ts.ScriptTarget.ES2022, noLib: true, types: [] };
  const host = ts.createCompilerHost(options);
  // Types are shown as they are written, so the dependencies, which take long to load, are not needed.
  host.resolveModuleNameLiterals = (literals, file) =>
    literals.map(({ text }) =>
      text.startsWith(".") ? ts.resolveModuleName(text, file, options, host) : { resolvedModule: undefined },
    );
  return ts.createProgram([index], options, host);
}

const asWritten = (node?: ts.Node): string => node?.getText().replaceAll("pulumi.", "").replace(/\s+/g, " ") ?? "any";

export function readApi(checkout = ROOT): Entry[] {
  const index = path.join(checkout, "components", "index.ts");
  const program = loadProgram(index);
  const checker = program.getTypeChecker();
  const commentOf = (symbol: ts.Symbol): string =>
    ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " ");

  const membersOf = (type: ts.Type): Member[] =>
    type.getProperties().flatMap((property) => {
      const node = property.valueDeclaration as ts.PropertySignature | ts.PropertyAssignment;
      if (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) return [];
      return {
        name: property.name,
        type: asWritten(ts.isPropertyAssignment(node) ? node.initializer : node.type),
        isOptional: Boolean(property.flags & ts.SymbolFlags.Optional),
        comment: commentOf(property),
      };
    });

  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(index)!)!).map((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const { name } = exported;
    const comment = commentOf(symbol);
    if (symbol.flags & ts.SymbolFlags.Variable) {
      return { name, kind: "choice", comment, bases: [], members: membersOf(checker.getTypeOfSymbol(symbol)) };
    }
    const [node] = symbol.declarations ?? [];
    if (ts.isFunctionDeclaration(node)) {
      return { name, kind: "function", comment, bases: [...node.parameters, node.type].map(asWritten), members: [] };
    }
    const members = membersOf(checker.getDeclaredTypeOfSymbol(symbol));
    if (ts.isClassDeclaration(node)) {
      const args = asWritten(node.members.find(ts.isConstructorDeclaration)?.parameters[1].type);
      return { name, kind: "component", comment, bases: [args], members };
    }
    if (!ts.isInterfaceDeclaration(node))
      throw new Error(`${name} is no component, function, interface or list of choices`);
    return {
      name,
      kind: "object",
      comment,
      bases: node.heritageClauses?.[0].types.map((base) => base.getText()) ?? [],
      members,
    };
  });
}

/** The entries that `names` lead to through the types of their members, in the order in which they are met. */
export function reachedFrom(api: Entry[], names: string[]): Entry[] {
  const reached = new Set(names);
  for (const name of reached) {
    const members = api.find((entry) => entry.name === name)?.members ?? [];
    for (const { type } of members) type.match(/\w+/g)?.forEach((word) => reached.add(word));
  }
  return [...reached].flatMap((name) => api.find((entry) => entry.name === name) ?? []);
}

/** Every export, and every member of one as `Export.member`. */
export function publicNames(api: Entry[]): string[] {
  return api.flatMap(({ name, members }) => [name, ...members.map((member) => `${name}.${member.name}`)]).sort();
}

function section({ name, kind, comment, bases, members }: Entry, api: Entry[]): string {
  const isListed = (word: string): boolean => api.some((entry) => entry.name === word);
  const typeText = (type: string): string =>
    type
      .replace(/[<|[\]]/g, "\\$&")
      .replace(/\w+/g, (word) => (isListed(word) ? `[${word}](#${word.toLowerCase()})` : word));
  const table = (heading: string): string =>
    [
      `| ${heading} | Type | Description |\n|---|---|---|`,
      ...members.map(
        (member) => `| \`${member.name}\` | ${typeText(member.type)} | ${member.comment.replaceAll("|", "\\|")} |`,
      ),
    ].join("\n");
  const body = {
    component: [`Takes a name, ${typeText(bases.join())} and Pulumi's component options.`, table("Output")],
    function: [typeText(`${name}(${bases.slice(0, -1).join(", ")}): ${bases.at(-1)}`)],
    object: [table("Field")],
    choice: [members.map((member) => `- \`${name}.${member.name}\`, or \`${member.type}\``).join("\n")],
  };
  return [`### ${name}`, comment, ...body[kind]].join("\n\n");
}

export async function apiReference(api: Entry[]): Promise<string> {
  const components = api
    .filter(({ kind }) => kind === "component")
    .sort((a, b) => Number(b.name === "LokomotiveCluster") - Number(a.name === "LokomotiveCluster"));
  const args = reachedFrom(
    api,
    components.flatMap(({ bases }) => bases),
  );
  const functions = api.filter(({ kind }) => kind === "function");
  const others = api.filter((entry) => ![...components, ...functions, ...args].includes(entry));
  const groups = {
    "Components and functions": [...components, ...functions],
    Arguments: args,
    "Outputs and shared types": others,
  };
  const page = [
    "# API reference",
    "`npm run docs` writes this page from the doc comments in `components/`. An `Input` takes a plain value, a promise or an `Output`; any other argument must be plain.",
    ...Object.entries(groups).flatMap(([title, entries]) => [
      `## ${title}`,
      ...entries.map((entry) => section(entry, api)),
    ]),
  ];
  return format(page.join("\n\n"), { ...(await resolveConfig(PAGE)), filepath: PAGE });
}

if (require.main === module) void apiReference(readApi()).then((page) => writeFileSync(PAGE, page));
