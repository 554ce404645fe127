// Each main job at its usual size and at ten times that. Arguments choose among the jobs.
import { resolve } from "node:path";
import { timeCommand } from "../measure.js";
import { checkTarget, show } from "../report.js";
import { JOBS } from "../scale/jobs.js";
import { ratio } from "../statistics.js";

const JOB = resolve(import.meta.dirname, "../scale/job.js");

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(JOBS)) {
  const [usual, large] = ["1", "10"].map((times) => {
    const { output, megabytes } = timeCommand(process.execPath, [JOB, name, times]);
    return { seconds: JSON.parse(output), megabytes };
  });
  const cost = ({ seconds, megabytes }) => `${show(seconds)} s and ${show(megabytes)} MB`;
  console.log(`\n${name}, ${JOBS[name].usual}: ${cost(usual)}; at ten times that, ${cost(large)}`);
  // Twice the linear growth allows for leaving a cache, and is far below what a quadratic step would give.
  checkTarget(`${name}, growth in time`, ratio(large.seconds, usual.seconds), { atMost: 20 });
  checkTarget(`${name}, growth in peak memory`, large.megabytes / usual.megabytes, { atMost: 10 });
}
