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

/** How many arrays one walk can move through together. */
export const MAX_OPERANDS = 4;

/** The 32-bit words of a walk's plan. Operand 0 is the destination; axes follow the header, innermost first. */
export const enum Plan {
  Rank = 0,
  Operands = 1,
  /** Nonzero when some operand runs fastest along the second axis, so that tiles should be square. */
  Crossed = 2,
  Addresses = 3,
  Types = Addresses + MAX_OPERANDS,
  Axes = Types + MAX_OPERANDS,
}

/** The words of one axis in a plan. Strides are in bytes, one for each operand. */
export const enum PlanAxis {
  Extent = 0,
  Strides = 1,
  Words = Strides + MAX_OPERANDS,
}
