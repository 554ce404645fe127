// Builds the function `chunk(context, index)` out of values that are each set once. A value is computed only once, and
// outside every loop that it does not depend on, so the passes above never think of where code goes.
import { REGISTERS } from "../../build/formulas.js";
import { decodeBase64 } from "../platform/base64.js";
import { memoryImport } from "../runtime/generated.js";
import type { Body, Helper } from "./formula.js";
import {
  type Code,
  encode,
  type Func,
  functionCode,
  global,
  i32,
  type Local,
  local,
  module,
  repeat,
  ValueType,
  v128,
} from "./wasm.js";

export const CONTEXT: Local = { index: 0, depth: 0 };
export const CHUNK: Local = { index: 1, depth: 0 };
const FIRST_REGISTER = 2;
/** Fills the slot of a helper that nothing calls. */
const UNUSED: Func = { parameters: [], results: [], code: [0, 0x0b] };

export class Builder {
  /** The code so far of the function, and then of each open loop. */
  private readonly blocks: number[][] = [[]];
  private readonly locals = [...REGISTERS];
  private localCount = REGISTERS.reduce((sum, [count]) => sum + count, FIRST_REGISTER);
  /** By their code, or for a splice by its body and inputs. */
  private readonly values = new Map<string, Local>();
  private readonly globals: Code[] = [];
  private readonly helpers: (Helper | undefined)[] = [];
  private readonly bodies = new Map<Body, { id: number; code: Code; constants: Local[] }>();

  /** The value of pure `code`. A load is pure, as long as nothing that it reads has been stored to. */
  value(type: ValueType, code: Code): Local {
    const bytes: number[] = [];
    const depth = encode(code, bytes);
    return this.once(bytes.join(), () => this.define(type, bytes, depth));
  }

  /** V8 makes a `v128.const` anew at each use, in several instructions. It cannot do that with a mutable global. */
  constant(bytes: Iterable<number>): Local {
    const code = v128.const([...bytes]);
    return this.once(`${code}`, () => this.value(ValueType.V128, global.get(this.globals.push(code) - 1)));
  }

  /** The value of a formula for some vectors. */
  splice(body: Body, inputs: readonly Local[]): Local {
    const { id, code, constants } = this.bodies.get(body) ?? this.adopt(body);
    return this.once(`${id}(${inputs.map(({ index }) => index)})`, () => {
      const passing = [...inputs, ...constants].map((input, place) => local.set(FIRST_REGISTER + place, input));
      return this.define(ValueType.V128, [passing, code], Math.max(...inputs.map(({ depth }) => depth)));
    });
  }

  /** Adds a statement to the innermost open loop. */
  perform(code: Code): void {
    encode(code, this.blocks[this.blocks.length - 1]);
  }

  /**
   * A loop over the indices from `start` up to `end`, which is a whole number of steps away. `body` gets the index and
   * the `carried` vectors, and gives their next values. The last of those are the result.
   */
  loop(
    start: Code,
    end: Code,
    step: Code,
    carried: readonly Local[],
    body: (index: Local, carried: Local[]) => Local[],
  ): Local[] {
    const counter = this.pin(ValueType.I32, start);
    const variables = carried.map((vector) => this.pin(ValueType.V128, vector));
    const read = (): Local[] => variables.map((variable) => this.pin(ValueType.V128, variable));
    this.blocks.push([]);
    const next = body(this.pin(ValueType.I32, counter), read());
    this.perform(variables.map(({ index }, place) => local.set(index, next[place])));
    this.perform(local.set(counter.index, i32.add(counter, step)));
    this.perform(repeat(i32.lt_u(counter, end), this.blocks.pop() as number[]));
    return variables;
  }

  finish(): Uint8Array {
    const helpers = Array.from(this.helpers, (helper) =>
      helper ? { ...helper, code: [...decodeBase64(helper.code)] } : UNUSED,
    );
    const chunk = {
      parameters: [ValueType.I32, ValueType.I32],
      results: [],
      code: functionCode(this.locals, this.blocks),
    };
    return module(memoryImport(), this.globals, [...helpers, chunk], "chunk");
  }

  private adopt(body: Body): { id: number; code: Code; constants: Local[] } {
    const [, code, constants = [], helpers = []] = body;
    const adopted = {
      id: this.bodies.size,
      code: [...decodeBase64(code)],
      constants: constants.map((constant) => this.constant(decodeBase64(constant))),
    };
    for (const helper of helpers) this.helpers[helper.slot] = helper;
    this.bodies.set(body, adopted);
    return adopted;
  }

  private once(key: string, make: () => Local): Local {
    const value = this.values.get(key) ?? make();
    this.values.set(key, value);
    return value;
  }

  /** A value that is computed right here, whatever it reads. */
  private pin(type: ValueType, code: Code): Local {
    return this.define(type, code, this.blocks.length - 1);
  }

  private define(type: ValueType, code: Code, depth: number): Local {
    this.locals.push([1, type]);
    encode(local.set(this.localCount, code), this.blocks[depth]);
    return { index: this.localCount++, depth };
  }
}
