// Functions whose ops are recorded at each call, and run together when a value is needed.
import { checkNoMore } from "../checks.js";
import { messageOf, NdError, show } from "../errors.js";
import type { BufferPool } from "../graph/buffer-cache.js";
import { execute } from "../graph/executor.js";
import { Trace } from "../graph/trace.js";
import { currentMode, EAGER, flushRecorded, inMode, type Tracer } from "../ndarray/dispatch.js";
import { type Application, type Handle, isImmediate } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { Allocation } from "../runtime/allocation.js";
import type { Ledger } from "../runtime/ledger.js";
import { engine } from "../runtime/runtime.js";
import { Explanation } from "./explanation.js";
import { planFor } from "./plan-cache.js";
import type { AnyArguments } from "./tree.js";

/** What `compile` gives: a function like the one that it was given. */
export interface Compiled<Args extends unknown[], Result> {
  (...args: Args): Result;
  /** Calls the function, frees its result, and tells what ran: each kernel, the ops in it, and its bytes. */
  explain(...args: Args): string;
}

/** Between calls a compiled function holds no memory, so its temporaries come straight from the allocator. */
const HEAP: BufferPool = {
  take: (bytes) => ({ allocation: Allocation.of(bytes), bytes, idleSince: 0 }),
  takeBack: ({ allocation }) => allocation.letGo(),
};

function isLent(operand: Application["inputs"][number]): boolean {
  return !isImmediate(operand) && operand.allocation.isLent;
}

/** The most memory that a record keeps from being freed, in bytes and as a share of `maxMemory`. */
const MOST_PINNED_BYTES = 64 << 20;
const MOST_PINNED_SHARE = 1 / 16;

/** The memory behind an array, or its elements' where the block's size is not known. */
function bytesHeldBy({ allocation, layout, type }: Handle): number {
  return allocation.isDeferred ? 0 : allocation.bytes || layout.size * type.bytes;
}

class LazyTracer implements Tracer {
  private trace = new Trace();
  /** Of the buffers that the trace has met since `pinsTooMuch` last looked through them. */
  private newBytes = 0;
  /** Of the memory that the trace's arrays are in. */
  private ledger: Ledger | undefined;

  constructor(private readonly explanation?: Explanation) {}

  defer(call: Application): boolean {
    // The caller must see an error where eager code would throw it, and may touch lent memory at any moment.
    const touchesLent = call.inputs.some(isLent) || call.outputs.some(isLent);
    if (!call.op.checksElements && !touchesLent) {
      const { ledger, machine } = engine();
      if (ledger !== this.ledger || this.pinsTooMuch(machine.maxMemory)) this.flush();
      this.ledger = ledger;
      const { origins } = this.trace;
      const known = origins.length;
      this.trace.add(call);
      for (let buffer = known; buffer < origins.length; buffer++) this.newBytes += bytesHeldBy(origins[buffer]);
      return true;
    }
    if (this.trace.conflictsWith(call)) this.flush();
    this.explanation?.addEager(call, touchesLent);
    return false;
  }

  beforeAccess({ allocation }: Handle): void {
    if (this.trace.touches(allocation)) this.flush();
  }

  /** Runs all that has been recorded. */
  flush(): void {
    const { trace } = this;
    if (trace.calls.length === 0) return;
    this.trace = new Trace();
    const results = trace.origins.filter(({ allocation }) => allocation.isDeferred && allocation.isShared);
    try {
      // After shutdown() the arrays are gone, and others may have their addresses.
      if (!this.ledger?.isOpen) return;
      const plan = planFor(trace);
      for (const { allocation } of results) allocation.acquire();
      const addresses = trace.origins.map(({ allocation, offset }) => allocation.address + offset);
      inMode(EAGER, () => execute(plan, trace.calls, addresses, HEAP));
      this.explanation?.addPlan(plan, trace.calls);
    } catch (error) {
      for (const { allocation } of results) allocation.revoke(`computing it failed: ${messageOf(error)}`);
      throw error;
    } finally {
      trace.release();
    }
  }

  /** A loop that makes and disposes an input at each step, such as a random draw, would otherwise keep them all. */
  private pinsTooMuch(maxMemory: number): boolean {
    const limit = Math.min(MOST_PINNED_BYTES, maxMemory * MOST_PINNED_SHARE);
    if (this.newBytes < limit) return false;
    this.newBytes = 0;
    const disposed = this.trace.origins.filter(({ allocation }) => !allocation.isShared);
    return disposed.reduce((bytes, array) => bytes + bytesHeldBy(array), 0) >= limit;
  }
}

function runTraced<T>(body: () => T, explanation?: Explanation): T {
  const { tracer: outer, tapes } = currentMode();
  // A compiled function inside another simply adds to the outer one's record.
  if (outer && !explanation) return scope(body);
  flushRecorded();
  const tracer = new LazyTracer(explanation);
  // The outer scope frees the result if the last flush fails.
  return scope(() => {
    try {
      return inMode({ tracer, tapes }, () => scope(body));
    } finally {
      tracer.flush();
    }
  });
}

/**
 * A function that returns what `f` returns, from fused kernels. `f` runs at every call, so it may branch, read values
 * and use variables that change. Like a scope, the function frees all that it made and did not return.
 */
export function compile<Args extends AnyArguments, Result>(
  f: (...args: Args) => Result,
  ...extra: []
): Compiled<Args, Result> {
  checkNoMore("compile", extra);
  if (typeof f !== "function") throw new NdError("argument", `compile: expected a function, got ${show(f)}`);
  function compiled(this: unknown, ...args: Args): Result {
    return runTraced(() => f.apply(this, args));
  }
  compiled.explain = (...args: Args): string => {
    const explanation = new Explanation();
    scope(() => void runTraced(() => f(...args), explanation));
    return explanation.toString();
  };
  return compiled;
}
