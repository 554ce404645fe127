// The input of a convolution, laid out so that windows need no checks of bounds.
import { scratch, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { widthOfType } from "../simd/types";
import { Layer } from "./layer";
import { BOX_SLACK, padBox } from "./window";

/** Where the planes start, and their steps in bytes. */
@unmanaged
export class Planes {
  layer: Layer;
  address: usize;
  plane: usize;
  slice: usize;
  row: usize;

  /** The first plane of a group. */
  @inline of(image: u32, group: u32): usize {
    return this.address + (image * this.layer.groups + group) * this.layer.channels * this.plane;
  }
}

function planesOf(layer: Layer, slices: u32, rows: u32, columns: u32, slack: usize): Planes {
  const planes = scratchRecord<Planes>();
  planes.layer = layer;
  planes.address = layer.x;
  planes.row = columns * widthOfType(layer.type);
  planes.slice = rows * planes.row;
  planes.plane = slices * planes.slice + slack;
  return planes;
}

/** The input as it lies, for a window that touches no padding. A record in scratch. */
export function plainPlanes(layer: Layer): Planes {
  const window = layer.window;
  return planesOf(layer, window.z.input, window.y.input, window.x.input, 0);
}

function padRange(context: usize, first: u32, end: u32): void {
  const planes = changetype<Planes>(context);
  const window = planes.layer.window;
  const width = widthOfType(planes.layer.type);
  const slices = window.z.reach(window.z.output);
  const rows = window.y.reach(window.y.output);
  const inputBytes = window.inputs * width;
  for (let plane = first; plane < end; plane++) {
    const from = planes.layer.x + plane * inputBytes;
    padBox(window, width, planes.address + plane * planes.plane, from, 0, slices, 0, rows);
  }
}

/** A copy in scratch, with zeros as far as the windows reach. A row and 32 bytes may be read past any plane's end. */
export function paddedPlanes(layer: Layer): Planes {
  const z = layer.window.z;
  const y = layer.window.y;
  const x = layer.window.x;
  const planes = planesOf(layer, z.reach(z.output), y.reach(y.output), x.reach(x.output), BOX_SLACK);
  const count = layer.images * layer.groups * layer.channels;
  planes.address = scratch(u64(count) * planes.plane + planes.row + 32);
  forEachRange(padRange, changetype<usize>(planes), count, planes.plane);
  return planes;
}
