// An assembler that reads like WebAssembly's folded text format: `i32.add(x, i32.const(1))`.

export const enum ValueType {
  I32 = 0x7f,
  V128 = 0x7b,
}

/** A local variable. As code, it is its `local.get`. */
export interface Local {
  readonly index: number;
  /** How many loops lie around the place where it is set. */
  readonly depth: number;
}

/** Bytes and locals, nested in any way. */
export type Code = number | Local | readonly Code[];

function unsigned(value: number): Code {
  return value < 128 ? value : [(value & 127) | 128, unsigned(value >>> 7)];
}

function signed(value: number): Code {
  return value >= -64 && value < 64 ? value & 127 : [(value & 127) | 128, signed(value >> 7)];
}

/** Appends the bytes of `code`, and returns the greatest depth of any local that it reads. */
export function encode(code: Code, bytes: number[]): number {
  if (typeof code === "number") {
    bytes.push(code);
    return 0;
  }
  if ("index" in code) {
    encode([0x20, unsigned(code.index)], bytes);
    return code.depth;
  }
  let depth = 0;
  for (let part = 0; part < code.length; part++) depth = Math.max(depth, encode(code[part], bytes));
  return depth;
}

const END = 0x0b;
const SIMD = 0xfd;
const NO_RESULT = 0x40;
/** Alignment is only a hint, and operands may have any. */
const UNALIGNED = 0;

function instruction(...opcode: number[]): (...operands: Code[]) => Code {
  return (...operands) => [operands, opcode];
}

/** An access to memory. Its own offset cannot be negative, so such a one is added to the pointer. */
function access(opcode: Code, pointer: Code, offset: number, value: Code = []): Code {
  const address = offset < 0 ? i32.add(pointer, i32.const(offset)) : pointer;
  return [address, value, opcode, UNALIGNED, unsigned(Math.max(offset, 0))];
}

export const local = {
  set: (index: number, value: Code): Code => [value, 0x21, unsigned(index)],
};

export const global = {
  get: (index: number): Code => [0x23, unsigned(index)],
};

export const select = instruction(0x1b);

/** Runs `body` for as long as `condition` holds. */
export function repeat(condition: Code, body: Code): Code {
  const [IF, LOOP, BR_IF] = [0x04, 0x03, 0x0d];
  return [condition, IF, NO_RESULT, LOOP, NO_RESULT, body, condition, BR_IF, 0, END, END];
}

export const i32 = {
  const: (value: number): Code => [0x41, signed(value | 0)],
  load: (pointer: Code, offset: number): Code => access(0x28, pointer, offset),
  lt_u: instruction(0x49),
  add: instruction(0x6a),
  sub: instruction(0x6b),
  mul: instruction(0x6c),
  div_u: instruction(0x6e),
  rem_u: instruction(0x70),
  and: instruction(0x71),
};

/** Where an instruction comes in several sizes, `bytes` chooses. With 16, each is a plain load or store. */
export const v128 = {
  const: (bytes: readonly number[]): Code => [SIMD, 0x0c, bytes],
  load_splat: (bytes: number, pointer: Code, offset: number): Code =>
    access([SIMD, bytes === 16 ? 0x00 : 0x07 + Math.log2(bytes)], pointer, offset),
  load_lane: (bytes: number, lane: number, pointer: Code, offset: number, vector: Code): Code => [
    access([SIMD, 0x54 + Math.log2(bytes)], pointer, offset, vector),
    lane,
  ],
  store_lane: (bytes: number, lane: number, pointer: Code, offset: number, vector: Code): Code =>
    bytes === 16
      ? access([SIMD, 0x0b], pointer, offset, vector)
      : [access([SIMD, 0x58 + Math.log2(bytes)], pointer, offset, vector), lane],
  and: instruction(SIMD, 0x4e),
  or: instruction(SIMD, 0x50),
};

export const i8x16 = {
  shuffle: (lanes: readonly number[], low: Code, high: Code): Code => [low, high, SIMD, 0x0d, lanes],
  swizzle: instruction(SIMD, 0x0e),
  narrow_i16x8_s: instruction(SIMD, 0x65),
};

export const i32x4 = {
  splat: instruction(SIMD, 0x11),
  add: instruction(SIMD, 0xae, 0x01),
};

export function list(items: readonly Code[]): Code {
  return [unsigned(items.length), items];
}

/** The entry of the code section for a function with these counts of locals of each type. */
export function functionCode(locals: readonly (readonly [number, number])[], body: Code): Code {
  return [list(locals.map(([count, type]) => [unsigned(count), type])), body, END];
}

export interface Func {
  readonly parameters: readonly number[];
  readonly results: readonly number[];
  readonly code: Code;
}

function sized(code: Code): Code {
  const bytes: number[] = [];
  encode(code, bytes);
  return list(bytes);
}

const enum Section {
  Type = 1,
  Import = 2,
  Function = 3,
  Global = 6,
  Export = 7,
  Code = 10,
}

/** A module with one import and mutable vector globals, which exports its last function as `name`. */
export function module(imported: Code, globals: readonly Code[], functions: readonly Func[], name: string): Uint8Array {
  const [FUNCTION_TYPE, MUTABLE, FUNCTION] = [0x60, 1, 0];
  const section = (id: Section, items: readonly Code[]): Code => [id, sized(list(items))];
  const bytes = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  // biome-ignore format: a section on each line
  encode([
    section(Section.Type, functions.map(({ parameters, results }) => [FUNCTION_TYPE, list(parameters), list(results)])),
    section(Section.Import, [imported]),
    section(Section.Function, functions.map((_, index) => index)),
    section(Section.Global, globals.map((value) => [ValueType.V128, MUTABLE, value, END])),
    section(Section.Export, [[list([...new TextEncoder().encode(name)]), FUNCTION, functions.length - 1]]),
    section(Section.Code, functions.map(({ code }) => sized(code))),
  ], bytes);
  return new Uint8Array(bytes);
}
