// One job of the scale suite, in a process of its own. Arguments: its name and how many times its usual size to run.
import * as nd from "../../../dist/node/index.js";
import { JOBS } from "./jobs.js";

const FEWEST_RUNS = 3;
const MOST_RUNS = 9;
const ENOUGH_MILLISECONDS = 1500;

const [name, times] = process.argv.slice(2);
nd.configure({ threads: 2 });
const run = await JOBS[name].prepare(Number(times));
const samples = [];
const end = performance.now() + ENOUGH_MILLISECONDS;
while (samples.length < FEWEST_RUNS || (samples.length < MOST_RUNS && performance.now() < end)) {
  const start = performance.now();
  const result = await run();
  samples.push((performance.now() - start) / 1000);
  result?.dispose?.();
}
console.log(JSON.stringify(samples));
