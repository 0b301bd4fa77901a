#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { PACKAGE_VERSION } from "../components/package";
import { BadInput } from "./bad-input";

const program = new Command("pulumi-lokomotive").version(PACKAGE_VERSION).exitOverride();

program
  .command("render")
  .description("Write every file and resource of a cluster to a folder, with throw-away keys. Needs no cloud.")
  .argument("<file>", "the cluster's arguments as YAML or JSON, plus `name`")
  .requiredOption("--out <folder>", "where to write; must be new, empty, or an earlier render")
  .option(
    "--policy <preset>",
    "apply the policy pack's baseline or production rules, and write nothing if one is broken",
  )
  .option("--policy-config <file>", "levels, parameters and exemptions, as for pulumi's --policy-pack-config")
  .action(async (file: string, { out, ...options }: { out: string; policy?: string; policyConfig?: string }) => {
    // Pulumi's SDK makes hundreds of promises for each resource, for which V8 would let the heap grow fourfold.
    setFlagsFromString("--heap-growing-percent=50");
    // Pulumi takes a second to load, which --help need not wait for.
    const { render } = await import("./render.js");
    (await import("./mock-run.js")).turnOffSdkDebugging();
    // A promise that never settles would otherwise end the process as a success.
    process.exitCode = 1;
    console.log(await render(file, out, options));
    process.exitCode = 0;
  });

const ofStack = (name: string): Command =>
  program
    .command(name)
    .option("-s, --stack <name>", "the stack; by default the selected one")
    .option("--cluster <name>", "the cluster's name in the program, if the stack has several")
    .option("--json", "print JSON");

ofStack("status")
  .description("Show the health of the stack's cluster, and exit with 1 if it is not healthy. Needs no Kubernetes API.")
  .option("--watch", "look again every 10 seconds, until interrupted")
  .action(async (options) => void (process.exitCode = await (await import("./operate/commands.js")).status(options)));

ofStack("backups")
  .description("List the cluster's backups, the newest first, each as the value to give restoreFrom.")
  .option("--limit <count>", "how many", "20")
  .action(async (options) => void (process.exitCode = await (await import("./operate/commands.js")).backups(options)));

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  console.error(error instanceof BadInput ? error.message : error);
  // From `status`, 1 says that the cluster is not healthy.
  process.exit(error instanceof BadInput || program.args[0] === "status" ? 2 : 1);
});
