// A prepared batch of small dot products beside numpy-ts, and the averaging proxy's collapse beside a plain copy.
import * as np from "numpy-ts";
import * as nd from "../../../dist/node/index.js";
import { checkTarget, show } from "../report.js";
import { ratio, scaled } from "../statistics.js";
import { timeCalls } from "../timing.js";

const DOTS = 512;
const LENGTH = 100;

function compareDots(dtype) {
  const vectors = Array.from({ length: 2 * DOTS }, () => Array.from({ length: LENGTH }, Math.random));
  const ours = vectors.map((values) => nd.array(values, { dtype }));
  const theirs = vectors.map((values) => np.array(values, dtype));
  const ops = Array.from({ length: DOTS }, (_, index) => new nd.Dot({ x: ours[2 * index], y: ours[2 * index + 1] }));
  const batch = new nd.Batch(ops);
  const results = new Float64Array(DOTS);
  const seconds = timeCalls({
    ndwasm: () => nd.execute(batch),
    "numpy-ts": () => {
      for (let index = 0; index < DOTS; index++) results[index] = np.dot(theirs[2 * index], theirs[2 * index + 1]);
    },
  });
  if (ops.some((op, index) => !(Math.abs(op.finalResult - results[index]) < 1e-4)))
    throw new Error("the dots disagree");
  const [ourDot, theirDot] = Object.values(seconds).map((figure) => show(scaled(figure, 1e9 / DOTS)));
  console.log(`${dtype}: ${ourDot} ns a dot; numpy-ts ${theirDot} ns`);
  const lead = ratio(seconds["numpy-ts"], seconds.ndwasm);
  checkTarget(`${DOTS} ${dtype} dots of ${LENGTH}, times as fast`, lead, { atLeast: 20 });
}

function secondsOf(call) {
  const start = performance.now();
  call();
  return (performance.now() - start) / 1000;
}

/** Bytes read plus bytes written, each second. The copy is the host's own, between buffers as large as the copies. */
function compareCollapse(tableRows, dim, writtenRows, keys) {
  const proxy = new nd.AveragingProxy(nd.zeros([tableRows, dim], { dtype: "float32" }));
  const rows = Array.from({ length: writtenRows }, (_, index) => (index * 7919) % tableRows);
  const moved = writtenRows * (keys + 1) * dim * 4;
  const [from, to] = [1, 2].map((value) => new Uint8Array(moved / 2).fill(value));
  const [collapses, copies] = [[], []];
  for (let repeat = 0; repeat < 15; repeat++) {
    for (let key = 0; key < keys; key++) for (const row of rows) proxy.writeable(row, key).dispose();
    collapses.push(secondsOf(() => proxy.collapseWrites()));
    from.fill(repeat);
    copies.push(secondsOf(() => to.set(from)));
  }
  const [ours, plain] = [collapses, copies].map((seconds) => ratio(moved / 1e9, seconds));
  const name = `collapse of ${writtenRows} rows of ${dim} by ${keys} keys, in a table of ${tableRows}`;
  console.log(`${name}: ${show(ours)} GB/s; a copy ${show(plain)} GB/s`);
  checkTarget("share of a copy's speed", ratio(ours, plain), { atLeast: 0.5 });
}

nd.configure({ threads: 2 });
for (const dtype of ["float32", "float64"]) nd.scope(() => compareDots(dtype));
nd.scope(() => compareCollapse(50_000, 100, 20_000, 4));
nd.scope(() => compareCollapse(1_000_000, 100, 20_000, 4));
nd.scope(() => compareCollapse(50_000, 512, 8000, 4));
