// How every function of the library runs its op.
import { copyOp } from "./copy.js";
import { canWriteDirectly, checkHolds } from "./destination.js";
import { currentMode, dispatch, EAGER } from "./dispatch.js";
import { checkWritable, dispatchIntoNew, NDArray } from "./ndarray.js";
import { type AnyOp, checkTypes, type Immediate, type OpRecord, type Typed } from "./op.js";

const NO_OUTPUTS: NDArray[] = [];

/** @internal */
export type Op<Params = undefined, Results extends Typed | readonly Typed[] = Typed, Extra = never> = OpRecord<
  NDArray,
  Params,
  Results,
  Extra
>;

/**
 * @internal Applies an op to checked inputs, now or as part of a record. The result is `out`, if that is given for an op
 * of one result, and otherwise new. If it throws, nothing is left allocated.
 */
export function apply<Params, Extra extends Immediate = never>(
  caller: string,
  op: Op<Params, Typed, Extra>,
  inputs: readonly (NDArray | NoInfer<Extra>)[],
  params: NoInfer<Params>,
  out?: unknown,
): NDArray;
/** @internal */
export function apply<Params, Extra extends Immediate = never>(
  caller: string,
  op: Op<Params, readonly Typed[], Extra>,
  inputs: readonly (NDArray | NoInfer<Extra>)[],
  params: NoInfer<Params>,
): NDArray[];
export function apply(
  caller: string,
  op: AnyOp<NDArray>,
  inputs: readonly (NDArray | Immediate)[],
  params: unknown,
  out?: unknown,
): NDArray | NDArray[] {
  const quick = op.shortcut !== undefined && currentMode() === EAGER ? op.shortcut(inputs, params, out) : undefined;
  return quick ?? applyRecord(caller, op, inputs, params, out);
}

function applyRecord(
  caller: string,
  op: AnyOp<NDArray>,
  inputs: readonly (NDArray | Immediate)[],
  params: unknown,
  out: unknown,
): NDArray | NDArray[] {
  checkTypes(caller, op, inputs);
  const call = { caller, op, inputs, params, outputs: NO_OUTPUTS };
  const results = op.rule(call);
  const isList = Array.isArray(results);
  checkTypes(caller, op, isList ? results : [results]);
  if (out !== undefined) {
    const target = checkWritable(`${caller}: out`, out);
    checkHolds(caller, target, results as Typed, op.writer === "elementwise" || op.writer === "anywhere");
    if (canWriteDirectly(op.writer ?? "packed", target, results as Typed, inputs)) {
      call.outputs = [target];
      dispatch(call, true);
      return target;
    }
    using staged = apply(caller, op as Op<unknown, Typed, Immediate>, inputs, params);
    return apply(caller, copyOp, [staged], { type: target.type, order: "c" }, target);
  }
  call.outputs = isList ? results.map(NDArray.deferred) : [NDArray.deferred(results as Typed)];
  dispatchIntoNew(call);
  return isList ? call.outputs : call.outputs[0];
}
