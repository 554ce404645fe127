// Files in abi/ are both AssemblyScript and TypeScript: a code or layout that both sides need is stated here, once.

export const enum TypeCode {
  Float64,
  Float32,
  Float16,
  Int64,
  Int32,
  Int16,
  Int8,
  Uint64,
  Uint32,
  Uint16,
  Uint8,
  Bool,
  /** Two floats, the real part first. These come last. */
  Complex128,
  Complex64,
}

/** No block lies here, so it is what the allocator gives when there is no room. */
export const NULL_ADDRESS = 0;

/** The key that names the core module, in jobs and in the imports of other modules. */
export const CORE_KEY = 0;

/** Why a kernel gave up. */
export const enum Fault {
  None,
  OutOfMemory,
  Trap,
  Stalled,
  /** This thread was unwound while it held a lock. */
  Abandoned,
}

/** A thread that shows no progress for this long, while another waits for it, is taken for dead. */
export const PATIENCE_MS = 30_000;

/** Bytes of scratch stack that each thread owns. */
export const STACK_BYTES = 65536;

/** An enum, since a bundler folds the offsets below into numbers only if they are made of enums. */
const enum Most {
  Operands = 4,
}

/** How many arrays one walk can move through together. */
export const MAX_OPERANDS = Most.Operands;

/** The 32-bit words of a walk's plan. Operand 0 is the destination; axes follow the header, innermost first. */
export const enum WalkPlan {
  Rank = 0,
  Operands = 1,
  /** Nonzero when some operand runs fastest along the second axis, so that tiles should be square. */
  Crossed = 2,
  Addresses = 3,
  Types = Addresses + Most.Operands,
  Axes = Types + Most.Operands,
}

/** The words of one axis in a plan. Strides are in bytes, one for each operand. */
export const enum WalkPlanAxis {
  Extent = 0,
  Strides = 1,
  Words = Strides + Most.Operands,
}
