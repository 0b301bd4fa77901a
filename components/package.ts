import { readFileSync } from "node:fs";
import path from "node:path";

const manifest = require.resolve("pulumi-lokomotive/package.json");

export const PACKAGE_FOLDER = path.dirname(manifest);
export const PACKAGE_VERSION: string = JSON.parse(readFileSync(manifest, "utf8")).version;
