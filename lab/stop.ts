// `npm stop`: removes the cluster that `npm start` left running.
import { rmSync } from "node:fs";
import { files } from "./demo/files";
import { stopKeeper } from "./demo/keeper-control";

async function stop(): Promise<void> {
  const wasRunning = await stopKeeper();
  rmSync(files.folder, { recursive: true, force: true });
  console.log(wasRunning ? "The local cluster has been removed." : "No local cluster is running.");
}

stop().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
