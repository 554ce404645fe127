// Runs a formula over operands of any shapes, strides and dtypes.
import { OpTrait } from "../../../assembly/abi/elementwise.js";
import { elementwise } from "../../../build/modules/elementwise.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { type Layout, packedLayout, SCALAR_LAYOUT, sameNumbers } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { stretch } from "../../layout/regions.js";
import { writeElement } from "../../ndarray/elements.js";
import { type Immediate, isImmediate, type PlacedCall } from "../../ndarray/op.js";
import { withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { inputTypeOf, type Step } from "./step.js";

type FormulaCall = PlacedCall<Step, Region, Immediate>;

/** The address of a source that is packed as `layout`, zero for a number that the kernel can take, and otherwise -1. */
function packedAddress(source: Region | Immediate, type: TypeInfo, layout: Layout): number {
  if (isImmediate(source)) return type.kind === "float" ? 0 : -1;
  const own = source.layout;
  const isAlike =
    own === layout || (own.isContiguous && own.order === layout.order && sameNumbers(own.shape, layout.shape));
  return isAlike && source.type === type ? source.address : -1;
}

/** The common case, with no plan. False, with nothing done, for any other. */
function runPacked({ inputs, outputs, params: { op, type } }: FormulaCall): boolean {
  const result = outputs[0];
  const { layout } = result;
  if (inputs.length > 2 || type === TYPES.float16 || !layout.isContiguous) return false;
  if (result.type !== (op & OpTrait.Predicate ? TYPES.bool : type)) return false;
  const a = inputs[0];
  const b = inputs[inputs.length - 1];
  const x = packedAddress(a, type, layout);
  const y = packedAddress(b, type, layout);
  if (x < 0 || y < 0 || x + y === 0) return false;
  kernelsOf(elementwise).applyPacked(
    op,
    type.code,
    layout.size,
    result.address,
    x,
    y,
    (x === 0 ? a : y === 0 ? b : 0) as number,
  );
  return true;
}

export function runFormula(call: FormulaCall): void {
  if (runPacked(call)) return;
  const {
    caller,
    inputs,
    outputs: [result],
    params,
  } = call;
  const write = (slots: number): void => {
    const sources = inputs.map((input, place): Region => {
      if (!isImmediate(input)) return stretch(caller, input, result.layout.shape);
      const slot = { address: slots + place * 8, type: inputTypeOf(params, place), layout: SCALAR_LAYOUT };
      writeElement(slot.type, slot.address, input);
      return stretch(caller, slot, result.layout.shape);
    });
    kernelsOf(elementwise).applyStrided(engine().plan([result, ...sources]), params.op, params.type.code);
  };
  if (inputs.some(isImmediate)) withTemporary(TYPES.float64, packedLayout([3]), ({ address }) => write(address));
  else write(0);
}
