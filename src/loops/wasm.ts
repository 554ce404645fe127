// An assembler that reads like WebAssembly's folded text format: `i32.add(x, i32.const(1))`.
import { host } from "#host";

export const enum ValueType {
  I32 = 0x7f,
  V128 = 0x7b,
}

export interface Code {
  /** A character for each byte. Strings are joined and compared natively, which matters in code that runs cold. */
  readonly bytes: string;
  /** How many loops lie around the innermost local that it reads. */
  readonly depth: number;
}

/** A local variable. As code, it is its `local.get`. */
export interface Local extends Code {
  readonly index: number;
}

/** Code, or bytes of it. */
export type Fragment = Code | string | number;

export function sequence(parts: readonly Fragment[], opcode = ""): Code {
  let bytes = "";
  let depth = 0;
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index];
    if (typeof part !== "object") bytes += typeof part === "string" ? part : String.fromCharCode(part);
    else bytes += part.bytes;
    if (typeof part === "object" && part.depth > depth) depth = part.depth;
  }
  return { bytes: bytes + opcode, depth };
}

/** A step of a formula, as `Body` has it, on these values. */
export function substitute(step: readonly number[], values: readonly Local[]): Code {
  let bytes = "";
  let depth = 0;
  for (let index = 0; index < step.length; index++) {
    const part = step[index];
    bytes += part < 0 ? values[~part].bytes : String.fromCharCode(part);
    if (part < 0 && values[~part].depth > depth) depth = values[~part].depth;
  }
  return { bytes, depth };
}

function unsigned(value: number): string {
  return value < 128 ? String.fromCharCode(value) : String.fromCharCode((value & 127) | 128) + unsigned(value >>> 7);
}

function signed(value: number): string {
  const isLast = value >= -64 && value < 64;
  return isLast ? String.fromCharCode(value & 127) : String.fromCharCode((value & 127) | 128) + signed(value >> 7);
}

const END = 0x0b;
const SIMD = 0xfd;
const NO_RESULT = 0x40;
/** Alignment is only a hint, and operands may have any. */
const UNALIGNED = 0;

function instruction(...opcode: number[]): (...operands: Code[]) => Code {
  const bytes = String.fromCharCode(...opcode);
  return (...operands) => sequence(operands, bytes);
}

/** An access to memory. Its own offset cannot be negative, so such a one is added to the pointer. */
function access(pointer: Code, offset: number, opcode: readonly Fragment[], lane: Fragment = ""): Code {
  const address = offset < 0 ? i32.add(pointer, i32.const(offset)) : pointer;
  return sequence([address, sequence(opcode), UNALIGNED, unsigned(Math.max(offset, 0)), lane]);
}

export const local = {
  get: (index: number, depth: number): Local => ({ bytes: `\x20${unsigned(index)}`, depth, index }),
  set: (index: number, { bytes, depth }: Code): Code => ({ bytes: `${bytes}\x21${unsigned(index)}`, depth }),
};

export const global = {
  get: (index: number): Code => sequence([0x23, unsigned(index)]),
};

export const select = instruction(0x1b);

/** Runs `body` for as long as `condition` holds. */
export function repeat(condition: Code, body: Fragment): Code {
  const [IF, LOOP, BR_IF] = [0x04, 0x03, 0x0d];
  return sequence([condition, IF, NO_RESULT, LOOP, NO_RESULT, body, condition, BR_IF, 0, END, END]);
}

export const i32 = {
  const: (value: number): Code => sequence([0x41, signed(value | 0)]),
  load: (pointer: Code, offset: number): Code => access(pointer, offset, [0x28]),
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
  const: (bytes: string): Code => sequence([SIMD, 0x0c, bytes]),
  load_splat: (bytes: number, pointer: Code, offset: number): Code =>
    access(pointer, offset, [SIMD, bytes === 16 ? 0x00 : 0x07 + Math.log2(bytes)]),
  load_lane: (bytes: number, lane: number, pointer: Code, offset: number, vector: Code): Code =>
    access(pointer, offset, [vector, SIMD, 0x54 + Math.log2(bytes)], lane),
  store_lane: (bytes: number, lane: number, pointer: Code, offset: number, vector: Code): Code =>
    bytes === 16
      ? access(pointer, offset, [vector, SIMD, 0x0b])
      : access(pointer, offset, [vector, SIMD, 0x58 + Math.log2(bytes)], lane),
  and: instruction(SIMD, 0x4e),
  or: instruction(SIMD, 0x50),
};

export const i8x16 = {
  shuffle: (lanes: readonly number[], low: Code, high: Code): Code => sequence([low, high, SIMD, 0x0d, ...lanes]),
  swizzle: instruction(SIMD, 0x0e),
  narrow_i16x8_s: instruction(SIMD, 0x65),
};

export const i32x4 = {
  splat: instruction(SIMD, 0x11),
  add: instruction(SIMD, 0xae, 0x01),
};

function list(items: readonly Fragment[]): string {
  return unsigned(items.length) + sequence(items).bytes;
}

function sized(bytes: string): string {
  return unsigned(bytes.length) + bytes;
}

/** The entry of the code section for a function with locals of these types. */
export function functionCode(locals: readonly ValueType[], body: string): string {
  return sequence([list(locals.map((type) => String.fromCharCode(1, type))), body, END]).bytes;
}

export interface Func {
  readonly parameters: readonly number[];
  readonly results: readonly number[];
  readonly code: string;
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
export function module(
  imported: Fragment,
  globals: readonly Code[],
  functions: readonly Func[],
  name: string,
): Uint8Array {
  const [FUNCTION_TYPE, MUTABLE, FUNCTION] = [0x60, 1, 0];
  const section = (id: Section, items: readonly Fragment[]): Code => sequence([id, sized(list(items))]);
  // biome-ignore format: a section on each line
  const { bytes } = sequence([
    "\0asm\x01\0\0\0",
    section(Section.Type, functions.map(({ parameters, results }) => sequence([FUNCTION_TYPE, list(parameters), list(results)]))),
    section(Section.Import, [imported]),
    section(Section.Function, functions.map((_, index) => unsigned(index))),
    section(Section.Global, globals.map((value) => sequence([ValueType.V128, MUTABLE, value, END]))),
    section(Section.Export, [sequence([sized(name), FUNCTION, unsigned(functions.length - 1)])]),
    section(Section.Code, functions.map(({ code }) => sized(code))),
  ]);
  return host.latin1Bytes(bytes);
}
