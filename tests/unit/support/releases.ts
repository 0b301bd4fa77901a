import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

const FOLDER = path.join(__dirname, "../../releases");

export const RELEASES = readdirSync(FOLDER);

export const recordOf = (release: string, name: string) =>
  JSON.parse(readFileSync(path.join(FOLDER, release, `${name}.json`), "utf8"));

/** Outputs that have gone on purpose, each with its upgrade step in the changelog. */
const REMOVED = /\b(BootkubeAssets|ClusterJoin)(\.| has properties\.)bootstrapToken\b/;

export const missing = (then: string[], now: string[]) =>
  then.filter((line) => !now.includes(line) && !REMOVED.test(line));
