// Linear attention, whose memory of a sequence is one matrix for each head. For each token,
//
//   S = diag(decay) S,   u = rate (v - Sᵀ k) or just v,   S = S + k uᵀ,   y = scale Sᵀ q.
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { relaxedMultiplyAdd } from "../simd/lanes";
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

/** `row = decay row + key update` */
// @inline
function updateRow(count: u32, row: usize, decay: f32, key: f32, update: usize): void {
  const decays = f32x4.splat(decay);
  const keys = f32x4.splat(key);
  for (; count >= 8; count -= 8, row += 32, update += 32) {
    const low = relaxedMultiplyAdd<f32>(keys, v128.load(update), f32x4.mul(decays, v128.load(row)));
    const high = relaxedMultiplyAdd<f32>(keys, v128.load(update, 16), f32x4.mul(decays, v128.load(row, 16)));
    v128.store(row, low);
    v128.store(row, high, 16);
  }
  for (; count > 0; count--, row += 4, update += 4) store<f32>(row, decay * load<f32>(row) + key * load<f32>(update));
}

/** `place` counts the heads of keys over the batch and the tokens. `spare` has room for a row and a column of the state. */
function takeToken(job: Sweep, state: usize, place: u32, spare: usize): void {
  const size = job.size;
  const valueSize = job.valueSize;
  const pitch = 4 * valueSize;
  const k = job.k + place * 4 * size;
  const decays = job.decays ? job.decays + place * 4 * job.decaySize : 0;
  const decayStep: usize = job.decaySize > 1 ? 4 : 0;
  let u = job.v + place * pitch;
  if (job.rates) {
    // The state is read before it decays, so the key takes the decay, which saves a pass.
    const decayedKey = spare + pitch;
    for (let row: u32 = 0; row < size; row++) {
      store<f32>(decayedKey + 4 * row, load<f32>(k + 4 * row) * (decays ? load<f32>(decays + row * decayStep) : 1));
    }
    scaleRun(valueSize, spare, u, -1);
    addRows(size, valueSize, spare, decayedKey, state, pitch);
    scaleRun(valueSize, spare, spare, -load<f32>(job.rates + 4 * place));
    u = spare;
  }
  for (let row: u32 = 0; row < size; row++) {
    const decay: f32 = decays ? load<f32>(decays + row * decayStep) : 1;
    updateRow(valueSize, state + row * pitch, decay, load<f32>(k + 4 * row), u);
  }
  for (let head = place * job.group; head < (place + 1) * job.group; head++) {
    const y = job.y + head * pitch;
    memory.fill(y, 0, pitch);
    addRows(size, valueSize, y, job.q + head * 4 * size, state, pitch);
    scaleRun(valueSize, y, y, job.scale);
  }
}

function sweepHeads(context: usize, first: u32, end: u32): void {
  const job = changetype<Sweep>(context);
  const spare = scratch(4 * (u64(job.valueSize) + job.size));
  for (let index = first; index < end; index++) {
    const state = job.states + index * job.size * job.valueSize * 4;
    const start = (index / job.keyHeads) * job.tokens * job.keyHeads + (index % job.keyHeads);
    for (let token: u32 = 0; token < job.tokens; token++) takeToken(job, state, start + token * job.keyHeads, spare);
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
