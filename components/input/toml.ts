import type * as library from "smol-toml" with { "resolution-mode": "import" };
import type { Fields } from "./shape";

// Its types are those of an ES module, though it has a CommonJS build.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const toml: typeof library = require("smol-toml");

export const toToml = (fields: Fields): string => toml.stringify(fields);

/** Where `readToml` found a fault, if that is what it threw. */
export const placeOf = (error: unknown): string | undefined =>
  error instanceof toml.TomlError ? `line ${error.line}, column ${error.column}` : undefined;

/** As plain data. */
export const readToml = (text: string): Fields => JSON.parse(JSON.stringify(toml.parse(text.replace(/^\uFEFF/, ""))));
