// Builds the function `chunk(context, index)` out of values that are each set once. A value is computed only once, and
// outside every loop that it does not depend on, so the passes above never think of where code goes.
//
// All this runs once, in the engine's interpreter, where an iterator or a closure costs more than the work that it serves.
// So the innermost functions, here and in bytes.ts, use plain loops.
import { memoryImport } from "../runtime/generated.js";
import type { Body, Helper } from "./formula.js";
import {
  type Code,
  functionCode,
  global,
  i32,
  type Local,
  local,
  module,
  repeat,
  sequence,
  substitute,
  ValueType,
  v128,
} from "./wasm.js";

export const CONTEXT: Local = /* @__PURE__ */ local.get(0, 0);
export const CHUNK: Local = /* @__PURE__ */ local.get(1, 0);
const PARAMETERS = [ValueType.I32, ValueType.I32];

/** The function, or the body of a loop. */
class Level {
  code = "";
  /** By their code. */
  readonly values = new Map<string, Local>();
  /** How many locals of each type it has set. */
  readonly used = { [ValueType.I32]: 0, [ValueType.V128]: 0 };
}

/** A formula whose constants and helpers are in the module. */
interface Included {
  readonly steps: readonly number[][];
  readonly constants: readonly Local[];
}

export class Builder {
  /** The open ones, outermost first. */
  private readonly levels = [new Level()];
  private readonly locals: ValueType[] = [];
  /** The indices of the locals of each depth and type. Levels of one depth never run together, and share them. */
  private readonly pools: Record<ValueType, number[]>[] = [];
  /** The initial value of each global, and its index. */
  private readonly globals = new Map<string, number>();
  private readonly helpers: (Helper | undefined)[] = [];
  private readonly formulas = new Map<Body, Included>();

  /** The value of pure `code`. A load is pure, as long as nothing that it reads has been stored to. */
  value(type: ValueType, code: Code): Local {
    const { values } = this.levels[code.depth];
    let value = values.get(code.bytes);
    if (value === undefined) {
      value = this.define(type, code, code.depth);
      values.set(code.bytes, value);
    }
    return value;
  }

  /** V8 makes a `v128.const` anew at each use, in several instructions. It cannot do that with a mutable global. */
  constant(lanes: string | readonly number[]): Local {
    const bytes = typeof lanes === "string" ? lanes : String.fromCharCode(...lanes);
    const index = this.globals.get(bytes) ?? this.globals.size;
    this.globals.set(bytes, index);
    return this.value(ValueType.V128, global.get(index));
  }

  /**
   * The value of a formula for each set of inputs. The sets go through its steps together: V8 keeps instructions in
   * their order, and a processor cannot look far enough ahead to overlap one long chain with the next.
   */
  splice(body: Body, sets: readonly (readonly Local[])[]): Local[] {
    const { steps, constants } = this.formulas.get(body) ?? this.include(body);
    const chains = sets.map((inputs) => inputs.concat(constants));
    for (let step = 0; step < steps.length; step++) {
      for (let set = 0; set < chains.length; set++) {
        chains[set].push(this.value(ValueType.V128, substitute(steps[step], chains[set])));
      }
    }
    return chains.map((values) => values[values.length - 1]);
  }

  /** Adds a statement to the innermost open loop. */
  perform(code: Code): void {
    this.levels[this.levels.length - 1].code += code.bytes;
  }

  /**
   * A loop over the indices from `start` that are below `end`. `body` gets the index and the `carried` vectors, and
   * gives their next values. The last of those are the result.
   */
  loop(
    start: Code,
    end: Code,
    step: number,
    carried: readonly Local[],
    body: (index: Local, carried: Local[]) => Local[],
  ): Local[] {
    const counter = this.pin(ValueType.I32, start);
    const variables = carried.map((vector) => this.pin(ValueType.V128, vector));
    this.levels.push(new Level());
    const next = body(
      this.pin(ValueType.I32, counter),
      variables.map((variable) => this.pin(ValueType.V128, variable)),
    );
    for (const [place, { index }] of variables.entries()) this.perform(local.set(index, next[place]));
    this.perform(local.set(counter.index, i32.add(counter, i32.const(step))));
    this.perform(repeat(i32.lt_u(counter, end), (this.levels.pop() as Level).code));
    return variables;
  }

  finish(): Uint8Array {
    const empty = { parameters: [], results: [], code: functionCode([], "") };
    const helpers = Array.from(this.helpers, (helper) => helper ?? empty);
    const chunk = { parameters: PARAMETERS, results: [], code: functionCode(this.locals, this.levels[0].code) };
    return module(sequence(memoryImport()), Array.from(this.globals.keys(), v128.const), [...helpers, chunk], "chunk");
  }

  private include(body: Body): Included {
    const [, steps, constants = [], helpers = []] = body;
    for (const helper of helpers) this.helpers[helper.slot] = helper;
    const included = { steps: JSON.parse(steps), constants: constants.map((text) => this.constant(text)) };
    this.formulas.set(body, included);
    return included;
  }

  /** A value that is computed right here, whatever it reads. */
  private pin(type: ValueType, code: Code): Local {
    return this.define(type, code, this.levels.length - 1);
  }

  private define(type: ValueType, code: Code, depth: number): Local {
    const level = this.levels[depth];
    this.pools[depth] ??= { [ValueType.I32]: [], [ValueType.V128]: [] };
    const pool = this.pools[depth][type];
    const rank = level.used[type]++;
    pool[rank] ??= PARAMETERS.length + this.locals.push(type) - 1;
    level.code += local.set(pool[rank], code).bytes;
    return local.get(pool[rank], depth);
  }
}
