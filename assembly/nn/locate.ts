// Where a max pool found its maxima.
import { TypeCode } from "../abi/core";
import { Window } from "./window";

// @inline
function loadFloat(type: i32, array: usize, index: u32): f64 {
  return type === TypeCode.Float32 ? f64(load<f32>(array + index * 4)) : load<f64>(array + index * 8);
}

/** The index in `x` of the first element under a window that is `peak`, or -1 if only padding is. */
function findPeak(type: i32, window: Window, columnMajor: bool, x: usize, plane: u32, place: u32, peak: f64): i64 {
  const row = place / window.x.output;
  for (let line: u32 = 0; line < window.z.kernel * window.y.kernel; line++) {
    const z = window.z.locate(row / window.y.output, line / window.y.kernel);
    const y = window.y.locate(row % window.y.output, line % window.y.kernel);
    if (z >= window.z.input || y >= window.y.input) continue;
    const start = plane * window.inputs;
    for (let tap: u32 = 0; tap < window.x.kernel; tap++) {
      const column = window.x.locate(place % window.x.output, tap);
      if (column >= window.x.input) continue;
      const index = start + (z * window.y.input + y) * window.x.input + column;
      const value = loadFloat(type, x, index);
      if (value !== peak && !Number.isNaN(value)) continue;
      return columnMajor ? start + (column * window.y.input + y) * window.z.input + z : index;
    }
  }
  return -1;
}

/** Writes the int64 index in `x` of each of the maxima `y`. `columnMajor` orders the elements within a plane. */
export function locateMaxima(
  type: i32,
  columnMajor: i32,
  record: usize,
  planes: u32,
  indices: usize,
  y: usize,
  x: usize,
): void {
  const window = changetype<Window>(record);
  const places = window.outputs;
  for (let index: u32 = 0; index < planes * places; index++) {
    const peak = loadFloat(type, y, index);
    store<i64>(indices + index * 8, findPeak(type, window, columnMajor !== 0, x, index / places, index % places, peak));
  }
}
