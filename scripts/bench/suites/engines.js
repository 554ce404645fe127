// What a current engine gains and loses: vector maths against Node 20, and a product
// with relaxed SIMD against the plain build and the peers. Arguments choose cases by name.
import { execFileSync } from "node:child_process";
import * as nd from "../../../dist/node/index.js";
import { CASES, inBothFloatTypes } from "../arrays/cases.js";
import { leadsOf, measure } from "../arrays/compare.js";
import { PEERS } from "../arrays/libraries.js";
import { timeVariants } from "../arrays/variants.js";
import { choose } from "../measure.js";
import { checkTarget, show } from "../report.js";
import { ratio, scaled } from "../statistics.js";
import { nodeAt } from "../versions.js";

/** It fits the cache, so that memory does not hide the arithmetic. */
const SHAPE = [64, 512];
const MATHS = ["exp", "log", "tanh", "sin", "sigmoid", "softmax"].flatMap((op) =>
  inBothFloatTypes([`maths ${op}`, op, [SHAPE], op === "softmax" ? -1 : undefined]),
);
const PRODUCT = CASES.find(({ name }) => name === "product square 512 float32");

const microseconds = (seconds) => `${show(scaled(seconds, 1e6))} µs`;

async function compareEngines(tasks) {
  const execPath = nodeAt(20);
  const version = execFileSync(execPath, ["--version"], { encoding: "utf8" }).trim();
  console.log(`Speed on Node ${process.version} as a share of that on ${version}, on one thread.`);
  for (const task of tasks) {
    const [current, old] = await timeVariants(task, [{}, { execPath }]);
    checkTarget(`${task.name}, ${microseconds(current)} against ${microseconds(old)}`, ratio(old, current), {
      atLeast: 0.95,
    });
  }
}

async function compareProducts(task) {
  console.log(`${task.name}: another's time over ndwasm's, on one thread.`);
  if (nd.info().relaxedSimd) {
    const [relaxed, plain] = await timeVariants(task, [{ relaxedSimd: true }, { relaxedSimd: false }]);
    checkTarget(`the plain build, ${microseconds(plain)} against ${microseconds(relaxed)}`, ratio(plain, relaxed), {
      atLeast: 1.25,
    });
  } else {
    console.log(`NOT RUN: Node ${process.version} has no relaxed SIMD to compare with the plain build`);
    process.exitCode = 1;
  }
  const seconds = await measure(nd, task);
  console.log(["ndwasm", ...Object.keys(PEERS)].map((name) => `${name} ${microseconds(seconds[name])}`).join(", "));
  checkTarget("the fastest peer", leadsOf(seconds).one, { atLeast: 1 });
}

const tasks = choose([...MATHS, PRODUCT]);
const maths = tasks.filter((task) => task !== PRODUCT);
if (maths.length > 0) await compareEngines(maths);
if (tasks.includes(PRODUCT)) await compareProducts(PRODUCT);
