import execa from "execa";
import { repositoryRoot } from "../tools";
import { Figure, inTurns, ratio } from "./figure";

/** In a new process, without Node's own start. */
async function secondsToLoad(name: string): Promise<number> {
  const script = `const start = performance.now(); require("${name}"); (performance.now() - start) / 1000`;
  return Number((await execa(process.execPath, ["--print", script], { cwd: repositoryRoot })).stdout);
}

export async function load(_folder: string, rounds: number): Promise<Figure[]> {
  const [ours, theirs] = await inTurns(3 * rounds, ["pulumi-lokomotive", "@pulumi/pulumi"], secondsToLoad);
  return [ratio("Loading the package, against `@pulumi/pulumi` alone", ours, theirs, 1.5)];
}
