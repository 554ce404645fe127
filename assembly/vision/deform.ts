// Deformable convolution: a block of patches is sampled from the image, and multiplied while it is in the cache.
import { TypeCode } from "../abi/core";
import { Curve } from "../abi/nn";
import { copyMatrix } from "../copy/copy";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange } from "../jobs/work";
import { applyDense, denseBytes } from "../nn/dense";
import { Axis, Window } from "../nn/window";
import { addLinearTaps, addPairs, addTap, blend, Samples, samplesFor, tapBytes } from "./taps";

/** Places of the result that are done at a time. */
const BLOCK: u32 = 32;

/** The arguments of `convolveDeformed`. */
@unmanaged
class Deformation {
  type: i32;
  window: Window;
  rank: u32;
  first: u32;
  count: u32;
  groups: u32;
  offsetGroups: u32;
  channels: u32;
  filters: u32;
  y: usize;
  x: usize;
  weights: usize;
  biases: usize;
  offsets: usize;
  masks: usize;
}

/** Adds the taps along one axis, for a tap of the window at `place` that is moved by `offset`. */
// @inline
function addAxisTaps<T>(to: usize, axis: Axis, place: u32, tap: u32, offset: T, step: usize): usize {
  if (Number.isNaN(offset)) return addTap<T>(to, 0, offset);
  return addLinearTaps<T>(to, <T>i32(axis.locate(place, tap)) + offset, axis.input, step);
}

/** Lists a sample for each tap of the window at `count` places. `set` counts the offset groups of all the images. */
function listPatches<T>(job: Deformation, samples: Samples, set: u32, first: u32, count: u32): void {
  const mark = scratchMark();
  const window = job.window;
  const planeBytes = window.outputs * sizeof<T>();
  const step = job.channels * sizeof<T>();
  const rowStep = window.x.input * step;
  // The taps over the axes so far, and those along the next.
  const front = scratch(12 * tapBytes<T>());
  const slices = front + tapBytes<T>();
  const rows = slices + 2 * tapBytes<T>();
  const along = rows + 4 * tapBytes<T>();
  let taps = samples.restart();
  for (let place = first; place < first + count; place++) {
    const x = place % window.x.output;
    const y = (place / window.x.output) % window.y.output;
    const z = place / window.x.output / window.y.output;
    let offset = job.offsets + set * window.taps * job.rank * planeBytes + place * sizeof<T>();
    let mask = job.masks + set * window.taps * planeBytes + place * sizeof<T>();
    for (let deep: u32 = 0; deep < window.z.kernel; deep++) {
      for (let down: u32 = 0; down < window.y.kernel; down++) {
        for (let across: u32 = 0; across < window.x.kernel; across++, mask += planeBytes) {
          let list = front;
          let end = addTap<T>(front, 0, job.masks ? load<T>(mask) : <T>1);
          if (job.rank > 2) {
            const last = addAxisTaps<T>(along, window.z, z, deep, load<T>(offset), window.y.input * rowStep);
            end = addPairs<T>(slices, list, end, along, last);
            list = slices;
            offset += planeBytes;
          }
          if (job.rank > 1) {
            end = addPairs<T>(
              rows,
              list,
              end,
              along,
              addAxisTaps<T>(along, window.y, y, down, load<T>(offset), rowStep),
            );
            list = rows;
            offset += planeBytes;
          }
          taps = addPairs<T>(taps, list, end, along, addAxisTaps<T>(along, window.x, x, across, load<T>(offset), step));
          offset += planeBytes;
          samples.endSample(taps);
        }
      }
    }
  }
  releaseScratch(mark);
}

/** Does the places from `first` up to `end`. */
function convolvePlaces<T>(job: Deformation, first: u32, end: u32): void {
  const size = sizeof<T>();
  const places = job.window.outputs;
  const taps = job.window.taps;
  const channels = job.channels / job.groups;
  const filters = job.filters / job.groups;
  const sharing = job.channels / job.offsetGroups;
  const depth = taps * channels;
  const panelBytes = usize(denseBytes(job.type, depth, filters));
  const patches = scratch(u64(BLOCK) * depth * size);
  const sums = scratch(u64(BLOCK) * filters * size);
  const samples = samplesFor<T>(BLOCK * taps, (u64(BLOCK) * taps) << job.rank, size, size, channels * size);

  for (let count: u32 = 0; first < end; first += count) {
    const image = first / places;
    const place = first % places;
    count = min(min(BLOCK, end - first), places - place);
    const from = job.x + image * job.window.inputs * job.channels * size;
    for (let group: u32 = 0, channel: u32 = 0; group < job.groups; group++) {
      // The channels go in runs that have one group and one offset group.
      for (let done: u32 = 0; done < channels; ) {
        if (channel % sharing === 0)
          listPatches<T>(job, samples, image * job.offsetGroups + channel / sharing, place, count);
        const run = min(channels - done, sharing - (channel % sharing));
        blend<T>(samples, false, run, patches + done * size, from + channel * size);
        done += run;
        channel += run;
      }
      const biases = job.biases ? job.biases + group * filters * size : 0;
      const weights = job.weights + group * panelBytes;
      applyDense(job.type, count, filters, depth, sums, patches, weights, biases, 0, Curve.Clip, -Infinity, Infinity);
      const to = job.y + ((image * job.filters + group * filters) * places + place) * size;
      copyMatrix(filters, count, job.type, to, places * size, size, job.type, sums, size, filters * size);
    }
  }
}

function convolveRange(context: usize, firstBlock: u32, endBlock: u32): void {
  const job = changetype<Deformation>(context);
  const first = job.first + firstBlock * BLOCK;
  const end = job.first + min(endBlock * BLOCK, job.count);
  if (job.type === TypeCode.Float32) convolvePlaces<f32>(job, first, end);
  else convolvePlaces<f64>(job, first, end);
}

/**
 * `window` is a record of `WindowAxis` words, of which the last `rank` axes are real. Both kinds of group divide the
 * `channels`. It does `count` places from the `first`, counted over all the images. The biases and the masks may be
 * zero, for none.
 *
 * - `x` is `[images, ...input, channels]`, and `y` is `[images, filters, ...output]`.
 * - `weights` has, for each group, the panels from `packDense` of `[taps * channels / groups, filters / groups]`.
 * - `offsets` is `[images, offsetGroups, taps, rank, ...output]`, and `masks` is that without the axis of the rank.
 */
export function convolveDeformed(
  type: i32,
  window: usize,
  rank: u32,
  first: u32,
  count: u32,
  groups: u32,
  offsetGroups: u32,
  channels: u32,
  filters: u32,
  y: usize,
  x: usize,
  weights: usize,
  biases: usize,
  offsets: usize,
  masks: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Deformation>();
  job.type = type;
  job.window = changetype<Window>(window);
  job.rank = rank;
  job.first = first;
  job.count = count;
  job.groups = groups;
  job.offsetGroups = offsetGroups;
  job.channels = channels;
  job.filters = filters;
  job.y = y;
  job.x = x;
  job.weights = weights;
  job.biases = biases;
  job.offsets = offsets;
  job.masks = masks;
  const work = u64(BLOCK) * job.window.taps * (u64(channels) * (filters / groups + 8) + 256 * u64(offsetGroups));
  forEachRange(convolveRange, changetype<usize>(job), piecesOf(count, BLOCK), work);
  releaseScratch(mark);
}
