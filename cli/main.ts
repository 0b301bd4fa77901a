#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { BadInput } from "./bad-input";

const program = new Command("pulumi-lokomotive").exitOverride();

program
  .command("render")
  .description("Write every file and resource of a cluster to a folder, with throw-away keys. Needs no cloud.")
  .argument("<file>", "the cluster's arguments as YAML or JSON, plus `name`")
  .requiredOption("--out <folder>", "where to write; must be new, empty, or an earlier render")
  .action(async (file: string, { out }: { out: string }) => {
    // Pulumi takes a second to load, which --help need not wait for.
    const { render } = await import("./render.js");
    console.log(await render(file, out));
  });

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  console.error(error instanceof BadInput ? error.message : error);
  process.exit(error instanceof BadInput ? 2 : 1);
});
