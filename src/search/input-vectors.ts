// The vectors that a caller gives, in any form, copied at the call. The copy lies outside linear memory, which is
// limited and never shrinks.
import { TYPES, typeOfTypedArray } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { packedLayout, showShape } from "../layout/layout.js";
import { withArray } from "../ndarray/arguments.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { engine } from "../runtime/runtime.js";
import type { Space } from "./space.js";

const PIECE_ELEMENTS = 1 << 18;

/** What a message calls the vector at a place. */
type NameOf = (place: number) => string;

function floatsOf(what: string, array: NDArray): Float32Array {
  if (array.type.parts > 1) throw new NdError("dtype", `${what} must be real, got ${array.dtype}`);
  using cast = array.type === TYPES.float32 ? undefined : array.astype("float32");
  return (cast ?? array).toTypedArray() as Float32Array;
}

function isNumbers(value: unknown): value is ArrayLike<number> {
  if (Array.isArray(value)) return value.findIndex((item) => typeof item !== "number") < 0;
  return typeOfTypedArray(value)?.kind === "float";
}

/** One vector's numbers. A sentence encoder's `[1, dim]` will do. */
function numbersOf(what: () => string, value: unknown, dim: number): ArrayLike<number> {
  if (isNumbers(value) && value.length === dim) return value;
  return withArray(what(), value, (array) => {
    if (array.size === dim && array.shape.at(-1) === dim) return floatsOf(what(), array);
    throw new NdError("shape", `${what()} must have ${dim} numbers, got shape ${showShape(array.shape)}`);
  });
}

export class InputVectors {
  private readonly pieces: Float32Array[] = [];
  private readonly perPiece: number;

  private constructor(
    private readonly space: Space,
    readonly count: number,
    private readonly nameOf: NameOf,
    readPiece: (from: number, to: number) => Float32Array,
  ) {
    this.perPiece = Math.floor(PIECE_ELEMENTS / space.dim);
    for (let from = 0; from < count; from += this.perPiece)
      this.pieces.push(readPiece(from, Math.min(from + this.perPiece, count)));
  }

  /** From a list of vectors. */
  static ofList(space: Space, list: readonly unknown[], nameOf: NameOf): InputVectors {
    return new InputVectors(space, list.length, nameOf, (from, to) => {
      const piece = new Float32Array((to - from) * space.dim);
      for (let place = from; place < to; place++)
        piece.set(
          numbersOf(() => nameOf(place), list[place], space.dim),
          (place - from) * space.dim,
        );
      return piece;
    });
  }

  /** From a matrix, a list of vectors, or a typed array of one vector after another. */
  static of(caller: string, space: Space, value: unknown, nameOf: NameOf): InputVectors {
    const { dim } = space;
    const shapeError = (found: string): NdError =>
      new NdError("shape", `${caller}: expected a row of ${dim} numbers for each vector, got ${found}`);
    if (Array.isArray(value)) {
      if (typeof value[0] === "number") throw shapeError(`one list of ${value.length} numbers`);
      return InputVectors.ofList(space, value, nameOf);
    }
    if (typeOfTypedArray(value) && isNumbers(value)) {
      const flat = value as Float32Array;
      if (flat.length % dim !== 0) throw shapeError(show(flat));
      const readPiece = (from: number, to: number): Float32Array =>
        new Float32Array(flat.subarray(from * dim, to * dim));
      return new InputVectors(space, flat.length / dim, nameOf, readPiece);
    }
    if (!(value instanceof NDArray)) {
      const forms = "an ndwasm array, a list of vectors or a Float32Array";
      throw new NdError("argument", `${caller}: the vectors must be ${forms}, got ${show(value)}`);
    }
    const { shape } = checkArray(`${caller}: the matrix`, value);
    if (shape.length !== 2 || shape[1] !== dim) throw shapeError(`shape ${showShape(shape)}`);
    return new InputVectors(space, shape[0], nameOf, (from, to) => {
      using rows = value.slice(`${from}:${to}`);
      return floatsOf(`${caller}: the matrix`, rows);
    });
  }

  /** Checks a range of the vectors, and brings them into the form that the metric needs. */
  prepare(from: number, to: number): void {
    for (let place = from; place < to; place++) {
      const fault = this.space.prepare(this.at(place));
      if (fault) throw new NdError("argument", `${this.nameOf(place)} ${fault}`);
    }
  }

  at(place: number): Float32Array {
    const start = (place % this.perPiece) * this.space.dim;
    return this.pieces[Math.floor(place / this.perPiece)].subarray(start, start + this.space.dim);
  }

  /** A packed matrix of the vectors at these places. */
  read(places: ArrayLike<number>): NDArray {
    const { dim } = this.space;
    const matrix = NDArray.allocate(TYPES.float32, packedLayout([places.length, dim]));
    const elements = engine().elements(TYPES.float32, matrix.address, matrix.size) as Float32Array;
    for (let row = 0; row < places.length; row++) elements.set(this.at(places[row]), row * dim);
    return matrix;
  }
}
