import path from "node:path";
import { Stack } from "../engine";
import { LocalAws } from "../local-aws";
import { whyNoEngine } from "../tools";
import { Figure, inTurns, ratio, secondsOf } from "./figure";

async function emptyPreview(stack: Stack, checksTypes: boolean): Promise<void> {
  const { steps } = await stack.preview({ env: { PULUMI_NODEJS_TRANSPILE_ONLY: checksTypes ? "" : "true" } });
  if (steps.length > 0) throw new Error(`the preview was not empty: ${steps.map(({ urn }) => urn).join(", ")}`);
}

/** @param stacks The cluster's and the baseline's, both up. */
async function comparePreviews(stacks: Stack[], rounds: number): Promise<Figure[]> {
  const times = (checksTypes: boolean): Promise<number[][]> =>
    inTurns(rounds, stacks, (stack) => secondsOf(() => emptyPreview(stack, checksTypes)));
  const [checked, unchecked] = [await times(true), await times(false)];
  return [
    ratio("Empty `pulumi preview`, against one resource from each provider", checked[0], checked[1], 1.5),
    ratio("The same, with Pulumi's type check turned off", unchecked[0], unchecked[1]),
  ];
}

export async function preview(folder: string, rounds: number): Promise<Figure[]> {
  const obstacle = whyNoEngine();
  if (obstacle) throw new Error(obstacle);
  const aws = await LocalAws.start({ folder, progress: console.log });
  try {
    const stacks: Stack[] = [];
    for (const name of ["cluster", "baseline"]) {
      const project = path.join(__dirname, "programs", name);
      const stack = await Stack.create({ aws, folder: path.join(folder, name), project });
      await stack.up({ skipPreview: true });
      stacks.push(stack);
    }
    return await comparePreviews(stacks, rounds);
  } finally {
    await aws.stop();
  }
}
