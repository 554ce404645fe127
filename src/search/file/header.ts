// What says that an .npz is an index. docs/formats.md has the layout of the file.
import type { Tuning } from "../lists/list-store.js";
import type { MetricName } from "../space.js";

export const HEADER = "ndwasm_index";
export const VERSION = 1;

export interface Header {
  version: number;
  dim: number;
  metric: MetricName;
  /** Only an index with lists has this. */
  tuning?: Tuning;
}
