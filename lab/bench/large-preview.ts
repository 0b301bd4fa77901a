import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Stack } from "../engine";
import { LocalAws } from "../local-aws";
import { whyNoEngine } from "../tools";
import { withMachines } from "./clusters";
import { Figure, inTurns, peak, ratio, secondsOf } from "./figure";

export async function largePreview(folder: string, rounds: number): Promise<Figure[]> {
  const obstacle = whyNoEngine();
  if (obstacle) throw new Error(obstacle);
  // For its network namespace, which has no route to the machines' addresses.
  const aws = await LocalAws.start({ folder, progress: console.log });
  try {
    const stack = await Stack.create({ aws, folder, project: path.join(__dirname, "programs/from-file") });
    const env = { CLUSTER_FILE: path.join(folder, "cluster.json"), PEAK_MEMORY_FILE: path.join(folder, "memory.json") };
    const sides = [{ count: 1000 }, { count: 100 }, { count: 1000, isPlain: true }];
    const runs = await inTurns(rounds, sides, async ({ count, isPlain }) => {
      writeFileSync(env.CLUSTER_FILE, JSON.stringify({ args: withMachines(count), isPlain }));
      const seconds = await secondsOf(() => stack.run(["preview"], { env }));
      const bytes: Record<"program" | "engine", number> = JSON.parse(readFileSync(env.PEAK_MEMORY_FILE, "utf8"));
      return { seconds, ...bytes };
    });
    const [large, small, plain] = runs.map((results) => results.map(({ seconds }) => seconds));
    const bytes = (side: number, part: "program" | "engine"): number[] => runs[side].map((run) => run[part]);
    return [
      ratio("`pulumi preview` of 1,000 new bare-metal machines, against 100", large, small, 10),
      ratio("The same, against as many plain resources", large, plain),
      peak("The program's memory", bytes(0, "program"), 1000),
      peak("That of as many plain resources", bytes(2, "program")),
      peak("The engine's memory", bytes(0, "engine"), 1000),
    ];
  } finally {
    await aws.stop();
  }
}
