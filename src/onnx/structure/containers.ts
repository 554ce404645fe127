// Operators on sequences and optionals.
import { NdError } from "../../errors.js";
import { asArray, asSequence, type Datum, duplicate, Sequence } from "../../graph/datum.js";
import { checkAxis, showShape } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { sliceAlong } from "../../ops/composite.js";
import { concatenate, stack } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { integersIn, MANY } from "../ops/operator.js";
import { onContainers, type StructuralOperators } from "./structural.js";

type Inputs = readonly (Datum | undefined)[];

/** A handle takes a few hundred bytes of JavaScript's heap, which ends the process when it is full. */
const MAX_SEQUENCE = 1 << 20;

function checkLength(length: number): void {
  if (length > MAX_SEQUENCE) throw new NdError("limit", `a sequence holds at most ${MAX_SEQUENCE} tensors`);
}

/** A place among `length` tensors, counted from the end if it is negative. `last` is the default, and the highest. */
function placeOf(position: Datum | undefined, length: number, last: number): number {
  const places = position === undefined ? [last] : integersIn("the position", asArray("the position", position));
  const place = places[0] < 0 ? places[0] + length : places[0];
  if (places.length === 1 && place >= 0 && place <= last) return place;
  throw new NdError("index", `the position ${places.join(", ")} is outside a sequence of ${length} tensors`);
}

function checkAlike(one: NDArray, other: NDArray): void {
  if (one.type !== other.type)
    throw new NdError("dtype", `a sequence cannot hold both ${one.dtype} and ${other.dtype}`);
}

function construct(inputs: Inputs): Sequence {
  const items = inputs.map((input) => asArray("each input", input));
  for (const item of items) checkAlike(items[0], item);
  return Sequence.of(items);
}

function insert([given, tensor, position]: Inputs): Sequence {
  const [sequence, item] = [asSequence("the first input", given), asArray("the second input", tensor)];
  const { length } = sequence;
  if (length > 0) checkAlike(sequence.at(0), item);
  checkLength(length + 1);
  return sequence.withInserted(placeOf(position, length, length), item);
}

function erase([given, position]: Inputs): Sequence {
  const sequence = asSequence("the first input", given);
  const { length } = sequence;
  const place = placeOf(position, length, length - 1);
  return place === length - 1 ? sequence.prefix(place) : Sequence.of(sequence.items.toSpliced(place, 1));
}

/** `split` is a list of lengths, or the length of every part but the last. */
function lengthsOf(split: NDArray | undefined, extent: number): number[] {
  const lengths = split ? integersIn("split", split) : [1];
  const [each] = lengths;
  if (!split?.ndim && each > 0) {
    const length = Math.ceil(extent / each);
    checkLength(length);
    return Array.from({ length }, (_, part) => Math.min(each, extent - part * each));
  }
  const total = lengths.reduce((sum, length) => sum + length, 0);
  if (split?.ndim && total === extent && lengths.every((length) => length >= 0)) return lengths;
  throw new NdError("shape", `split ${showShape(lengths)} does not divide an axis of ${extent}`);
}

function splitter(attributes: Attributes): (inputs: Inputs) => Sequence {
  const [givenAxis, keepsAxis] = [attributes.integer("axis", 0), attributes.flag("keepdims", true)];
  return ([input, split]) => {
    const whole = asArray("the first input", input);
    const axis = checkAxis("axis", givenAxis, whole.ndim);
    let end = 0;
    const parts = lengthsOf(split === undefined ? split : asArray("split", split), whole.shape[axis]).map((length) => {
      end += length;
      return sliceAlong(whole, axis, keepsAxis || split ? `${end - length}:${end}` : end - 1);
    });
    return Sequence.of(parts);
  };
}

export function containerOperators(): StructuralOperators {
  return {
    ConcatFromSequence: onContainers(11, [1, 1], (attributes) => {
      const [axis, join] = [attributes.integer("axis"), attributes.flag("new_axis") ? stack : concatenate];
      return ([sequence]) => join(asSequence("the input", sequence).items, { axis });
    }),
    Optional: onContainers(15, [0, 1], (attributes) => {
      attributes.ignore("type");
      return ([element = null]) => duplicate(element);
    }),
    OptionalGetElement: onContainers(15, [1, 1], () => ([optional]) => {
      if (!optional) throw new NdError("argument", "the optional holds nothing");
      return duplicate(optional);
    }),
    OptionalHasElement: onContainers(
      15,
      [0, 1],
      () =>
        ([optional]) =>
          array(Boolean(optional)),
    ),
    SequenceAt: onContainers(11, [2, 2], () => ([given, position]) => {
      const sequence = asSequence("the first input", given);
      return duplicate(sequence.at(placeOf(position, sequence.length, sequence.length - 1)));
    }),
    SequenceConstruct: onContainers(11, [1, MANY], () => construct),
    SequenceEmpty: onContainers(11, [0, 0], (attributes) => {
      attributes.ignore("dtype");
      return () => Sequence.of([]);
    }),
    SequenceErase: onContainers(11, [1, 2], () => erase),
    SequenceInsert: onContainers(11, [2, 3], () => insert),
    SequenceLength: onContainers(
      11,
      [1, 1],
      () =>
        ([given]) =>
          array(BigInt(asSequence("the input", given).length)),
    ),
    SplitToSequence: onContainers(11, [1, 2], splitter),
  };
}
