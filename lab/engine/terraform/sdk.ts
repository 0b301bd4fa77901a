// Pulumi renames, pluralises and flattens Terraform's attributes. The SDK's declaration files say how.
import { readFileSync } from "node:fs";
import path from "node:path";

/** The properties of one class or interface, each with the text of its type. */
export type Declaration = Map<string, string>;

/** The installed `@pulumi/<name>`. */
export class Sdk {
  readonly version: string;
  private readonly folder: string;
  private nestedTypes?: string;

  constructor(name: string) {
    const manifest = require.resolve(`@pulumi/${name}/package.json`);
    this.folder = path.dirname(manifest);
    this.version = JSON.parse(readFileSync(manifest, "utf8")).version;
  }

  /** The outputs of a resource, or the result of a function. */
  declarationOf(module: string, file: string): Declaration {
    const source = this.read(module === "index" ? file : `${module}/${file}`);
    return toDeclaration(source.matchAll(/^ {4}readonly (\w+)\??: (.*)$/gm));
  }

  /** The interface that a property's type refers to, as in `outputs.ec2.InstanceRootBlockDevice[]`. */
  declarationBehind(type: string): Declaration {
    const reference = /outputs\.(?:(\w+)\.)?(\w+)/.exec(type);
    if (!reference) return new Map();
    const [, namespace, name] = reference;
    const source = (this.nestedTypes ??= this.read("types/output"));
    const indent = namespace ? "    " : "";
    const start = namespace
      ? source.indexOf(`interface ${name} {`, source.indexOf(`namespace ${namespace} {`))
      : source.indexOf(`export interface ${name} {`);
    const body = source.slice(start, source.indexOf(`\n${indent}}`, start));
    return toDeclaration(body.matchAll(new RegExp(`^${indent} {4}(\\w+)\\??: (.*)$`, "gm")));
  }

  private read(file: string): string {
    return readFileSync(path.join(this.folder, `${file}.d.ts`), "utf8");
  }
}

function toDeclaration(matches: Iterable<RegExpMatchArray>): Declaration {
  return new Map([...matches].map(([, property, type]) => [property, type]));
}
