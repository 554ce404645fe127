// A model as an .npz: what saving and loading share. docs/formats.md has the layout.
import type { DType } from "../../dtype.js";
import { checkJsonSize } from "../../io/json.js";
import { sameNumbers, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Settings } from "./settings.js";
import type { Position, State } from "./state.js";

export const VERSION = 2;
export const HEADER = "ndwasm_model";
/** Stands in a file for a tokenizer that was a function. */
export const OWN_TOKENIZER = "own";

export interface Header {
  version: number;
  settings: Settings;
  text: { tokenizer: string; keepCase: boolean; rules?: number };
  losses: number[];
  corpus: State["corpus"];
  position: Position;
}

export type Members = ReadonlyMap<string, NDArray>;

export function member<D extends DType>(arrays: Members, name: string, dtype: D, shape?: number[]): NDArray<D> {
  const found = arrays.get(name);
  if (found?.dtype === dtype && (shape === undefined || sameNumbers(found.shape, shape))) return found as NDArray<D>;
  throw new Error(`it has no ${dtype} member "${name}"${shape ? ` of shape ${showShape(shape)}` : ""}`);
}

export function parseHeader(arrays: Members): Header {
  const text = new TextDecoder("utf-8", { fatal: true }).decode(member(arrays, HEADER, "uint8").toTypedArray());
  return JSON.parse(checkJsonSize(`a model's member "${HEADER}"`, text));
}
