// `npm run bench`: the time from power-on to a Ready controller, beside kubeadm's. See sdk-docs/performance.md.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import path from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { kubeadm } from "./bench/kubeadm";
import { lokomotive } from "./bench/lokomotive";
import { race, Times } from "./bench/race";
import { describeRound, summary } from "./bench/report";
import { withLabArguments } from "./cloud";
import { Fabric, Machine } from "./nodes";
import { renderController, serveController } from "./rendered";
import { labKubernetesVersion, repositoryRoot, whyNoNodes } from "./tools";

const logFolder = path.join(repositoryRoot, ".lab/bench");

async function bench(rounds: number): Promise<void> {
  const obstacle = await whyNoNodes();
  if (obstacle) throw new Error(`The benchmark cannot run here: ${obstacle}.`);
  const controller = await renderController(await withLabArguments({}));
  rmSync(logFolder, { recursive: true, force: true });
  mkdirSync(logFolder, { recursive: true });

  const fabric = await Fabric.start(console.log);
  try {
    const entries = [
      await lokomotive(controller, await serveController(fabric, controller), console.log),
      await kubeadm(controller, console.log),
    ].map((contender) => ({ contender, results: [] as Times[] }));
    console.log(`Kubernetes ${labKubernetesVersion} on ${availableParallelism()} cores (${cpus()[0].model})`);
    for (let round = 1; round <= rounds; round++) {
      // They take turns to go first, so that a drift of the host's speed favours neither.
      for (const { contender, results } of round % 2 ? entries : entries.toReversed()) {
        const times = await race(fabric, `${controller.ip}/24`, contender, (machine) => saveLog(machine, round));
        results.push(times);
        console.log(`Round ${round}, ${contender.name}: ${describeRound(times)}`);
      }
    }
    console.log(`\n${summary(entries[0].results, entries[1].results)}`);
  } finally {
    console.log(`\nThe machines' logs are in ${logFolder}`);
    await fabric.stop();
  }
}

async function saveLog(machine: Machine, round: number): Promise<void> {
  const journal = await machine.journal().catch(String);
  const pods = await machine.exec(["sh", "-c", "tail -n +1 /var/log/pods/*/*/*.log"]).catch(String);
  writeFileSync(path.join(logFolder, `${machine.name}-${round}.log`), [machine.console(), journal, pods].join("\n"));
}

function parseRounds(text: string): number {
  if (!/^\s*[1-9]\d?\s*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 99.");
  return Number(text);
}

new Command("npm run bench --")
  .option("--rounds <number>", "how often each of the two boots", parseRounds, 5)
  .action(({ rounds }: { rounds: number }) => bench(rounds))
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
