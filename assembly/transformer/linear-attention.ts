// Linear attention, whose memory of a sequence is one matrix for each head. For each token,
//
//   S = diag(decay) S,   u = rate (v - Sᵀ k) or just v,   S = S + k uᵀ,   y = scale Sᵀ q.
import { axpy } from "../blas/vector";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../nn/work";
import { addRows, scaleRun } from "./rows";

@unmanaged
class Sweep {
  keyHeads: u32;
  group: u32;
  tokens: u32;
  size: u32;
  valueSize: u32;
  y: usize;
  states: usize;
  q: usize;
  k: usize;
  v: usize;
  decays: usize;
  decaySize: u32;
  rates: usize;
  scale: f32;
}

/** `place` counts the heads of keys over the batch and the tokens. `update` is room for a row of the state. */
function takeToken(job: Sweep, state: usize, place: u32, update: usize): void {
  const size = job.size;
  const valueSize = job.valueSize;
  const pitch = 4 * valueSize;
  const k = job.k + place * 4 * size;
  let u = job.v + place * pitch;
  if (job.decays) {
    const share = (size / job.decaySize) * valueSize;
    for (let index: u32 = 0; index < job.decaySize; index++) {
      const rows = state + 4 * index * share;
      scaleRun(share, rows, rows, load<f32>(job.decays + 4 * (place * job.decaySize + index)));
    }
  }
  if (job.rates) {
    scaleRun(valueSize, update, u, -1);
    addRows(size, valueSize, update, k, state, pitch);
    scaleRun(valueSize, update, update, -load<f32>(job.rates + 4 * place));
    u = update;
  }
  for (let row: u32 = 0; row < size; row++) axpy<f32>(valueSize, load<f32>(k + 4 * row), u, state + row * pitch);
  for (let head = place * job.group; head < (place + 1) * job.group; head++) {
    const y = job.y + head * pitch;
    memory.fill(y, 0, pitch);
    addRows(size, valueSize, y, job.q + head * 4 * size, state, pitch);
    scaleRun(valueSize, y, y, job.scale);
  }
}

function sweepHeads(context: usize, first: u32, end: u32): void {
  const job = changetype<Sweep>(context);
  const update = scratch(4 * job.valueSize);
  for (let index = first; index < end; index++) {
    const state = job.states + index * job.size * job.valueSize * 4;
    const start = (index / job.keyHeads) * job.tokens * job.keyHeads + (index % job.keyHeads);
    for (let token: u32 = 0; token < job.tokens; token++) takeToken(job, state, start + token * job.keyHeads, update);
  }
}

/**
 * Updates `states`, which is `[batch, keyHeads, size, valueSize]` and has elements. The other arrays are
 * `[batch, tokens, heads, columns]`, where `y` and `q` have `group` heads for each of the others'. `decays` are factors,
 * in `decaySize` columns: one, or `size`. `rates` has one column. Either may be zero for none.
 */
export function sweepLinearAttention(
  batch: u32,
  keyHeads: u32,
  group: u32,
  tokens: u32,
  size: u32,
  valueSize: u32,
  y: usize,
  states: usize,
  q: usize,
  k: usize,
  v: usize,
  decays: usize,
  decaySize: u32,
  rates: usize,
  scale: f32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Sweep>();
  job.keyHeads = keyHeads;
  job.group = group;
  job.tokens = tokens;
  job.size = size;
  job.valueSize = valueSize;
  job.y = y;
  job.states = states;
  job.q = q;
  job.k = k;
  job.v = v;
  job.decays = decays;
  job.decaySize = decaySize;
  job.rates = rates;
  job.scale = scale;
  forEachRange(sweepHeads, changetype<usize>(job), batch * keyHeads, u64(tokens) * size * valueSize * (group + 6));
  releaseScratch(mark);
}
