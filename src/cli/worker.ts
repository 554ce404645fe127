// ndwasm worker.
import { once } from "node:events";
import { Command } from "commander";
import type { WorkerOptions } from "../cluster/worker.js";
import { examples, parseNumber, threadsOption } from "./arguments.js";
import { print, warn } from "./output.js";
import { whenAskedToEnd } from "./signals.js";

async function run({ queue, lockSeconds }: WorkerOptions): Promise<void> {
  const { openWorker } = await import("../cluster/worker.js");
  await using worker = await openWorker("worker", { queue, lockSeconds, onWarning: warn });
  const ending = once(whenAskedToEnd(), "abort");
  print([`Waiting for jobs from ${worker.address}. Ctrl-C stops.`]);
  await ending;
}

export function workerCommand(): Command {
  return new Command("worker")
    .description("do the jobs of ndwasm train --queue")
    .requiredOption("--queue <url>", "the Redis server, as in redis://host:6379")
    .option("--lock-seconds <n>", "how long a job stays with this worker after it has died (default: 6)", parseNumber)
    .addOption(threadsOption())
    .addHelpText(
      "after",
      examples("ndwasm worker --queue redis://host:6379", 'ndwasm worker --queue "$REDIS_URL" --threads 4'),
    )
    .action(run);
}
