// A 4-bit decoder of 100 million weights beside onnxruntime-web, with native ONNX Runtime for scale: a prompt, each
// token after it, and peak memory, on two threads. Arguments choose by name, as in "level 4".
import { fork } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { writeDecoder } from "../decoder/model.js";
import { cachePath, choose, DIST } from "../measure.js";
import { ask, dismiss } from "../processes.js";
import { checkTarget, printRow, recordHeadline } from "../report.js";
import { median, ratio } from "../statistics.js";

const SIZE = { width: 768, hidden: 2048, layers: 12, heads: 12, keyHeads: 4, vocabulary: 32000 };
const TEXT = { promptTokens: 256, newTokens: 32 };
const LIBRARIES = ["ndwasm", "onnxruntime-web", "onnxruntime-node"];
const THREADS = 2;
/** After one that warms up. */
const TEXTS = 3;
const NAME_WIDTH = 28;

/** At level 4 each library rounds activations to bytes, or not, in its own way. */
const CASES = [
  { name: "level 4", accuracyLevel: 4, tolerance: 0.05 },
  { name: "level 0", accuracyLevel: 0, tolerance: TOLERANCE.float32 },
];

function modelFile(accuracyLevel) {
  const path = cachePath(`decoder-${[...Object.values(SIZE), accuracyLevel].join("-")}.onnx`);
  if (!existsSync(path)) writeFileSync(path, writeDecoder({ ...SIZE, accuracyLevel }));
  return path;
}

/** The figures of each library. They take turns, so that a noisy moment hits them all. */
async function measure({ accuracyLevel, tolerance }) {
  const script = join(import.meta.dirname, "../decoder/contender.js");
  const rest = [THREADS, modelFile(accuracyLevel), DIST];
  const children = LIBRARIES.map((library) => fork(script, [library, ...rest], { serialization: "advanced" }));
  try {
    await Promise.all(children.map((child) => ask(child)));
    const texts = children.map(() => []);
    for (let turn = 0; turn <= TEXTS; turn++) {
      for (const [at, child] of children.entries()) texts[at].push(await ask(child, TEXT));
    }
    return texts.map(([, ...warm], at) => {
      checkAgreement(LIBRARIES[at], warm.at(-1).logits, texts[1][0].logits, tolerance);
      return {
        token: warm.map(({ seconds }) => 1000 * median(seconds.slice(1))),
        prompt: warm.map(({ seconds }) => 1000 * seconds[0]),
        memory: warm.at(-1).megabytes,
      };
    });
  } finally {
    await Promise.all(children.filter(({ connected }) => connected).map(dismiss));
  }
}

console.log(`Milliseconds for a token and for a prompt of ${TEXT.promptTokens}, and peak megabytes.`);
printRow("", ["token", "prompt", "memory"], NAME_WIDTH);
const results = [];
for (const one of choose(CASES)) {
  const rows = await measure(one);
  for (const [at, row] of rows.entries()) {
    printRow(`${one.name}, ${LIBRARIES[at]}`, Object.values(row), NAME_WIDTH);
  }
  results.push([one.name, ...rows]);
}
for (const [name, ours, peer] of results) {
  for (const [figure, atLeast] of Object.entries({ token: 8, prompt: 1.3, memory: 2 })) {
    checkTarget(`${name}, lead in ${figure}`, ratio(peer[figure], ours[figure]), { atLeast });
  }
  // The chart has the level at which the lead is smaller.
  if (name === "level 0") recordHeadline("decoder", ratio(peer.token, ours.token));
}
