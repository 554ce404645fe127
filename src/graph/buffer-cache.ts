// Blocks of linear memory kept for reuse.
import { checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { checkDType, type DType } from "../dtype.js";
import { NdError } from "../errors.js";
import { checkShape, type Integer, packedLayout } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import { Allocation } from "../runtime/allocation.js";

/** Options of a `BufferCache`. */
export interface CacheOptions {
  /** The most bytes that idle buffers may hold, 256 MiB by default. Buffers in use do not count. */
  cacheBytes?: number;
}

/** How well a `BufferCache` has served. */
export interface CacheStats {
  /** Requests that an idle buffer met. */
  hits: number;
  /** Requests that took new memory. */
  misses: number;
  /** Buffers freed to stay within `cacheBytes`. */
  evictions: number;
  /** The most bytes that were in use at once. */
  peakBytes: number;
  /** The bytes of idle buffers, now. */
  cachedBytes: number;
}

/** @internal */
export interface PooledBuffer {
  /** The cache's own hold on the memory, so that the finalizer frees a forgotten cache. */
  readonly allocation: Allocation;
  readonly bytes: number;
  idleSince: number;
}

/** @internal Where a plan's temporaries come from. */
export interface BufferPool {
  take(bytes: number): PooledBuffer;
  takeBack(buffer: PooledBuffer): void;
}

/** @internal A buffer that goes back when its last holder lets go. */
export function lendFrom(pool: BufferPool, bytes: number): Allocation {
  const buffer = pool.take(bytes);
  return new Allocation(buffer.allocation.address, () => pool.takeBack(buffer));
}

const DEFAULT_CACHE_BYTES = 2 ** 28;
const SMALLEST_BUFFER = 64;

/**
 * Four sizes for each doubling. A request is met only from its own size, which makes a repeated series of requests
 * certain to hit; with a best fit, a small request could take the buffer that a later one needs.
 */
function sizeClassOf(bytes: number): number {
  if (bytes <= SMALLEST_BUFFER) return SMALLEST_BUFFER;
  if (bytes > 2 ** 30) return bytes;
  const step = 1 << (29 - Math.clz32(bytes - 1));
  return (bytes + step - 1) & -step;
}

/** Keeps the memory of disposed arrays for later ones of about the same size. The least recently used goes first. */
export class BufferCache extends Resource {
  /** The most bytes that idle buffers may hold. */
  readonly cacheBytes: number;
  /** By size, each list with its most recently used buffer last. */
  private readonly idle = new Map<number, PooledBuffer[]>();
  /** @internal */
  readonly counts: CacheStats = { hits: 0, misses: 0, evictions: 0, peakBytes: 0, cachedBytes: 0 };
  private lentBytes = 0;
  private clock = 0;
  private shortages = 0;

  constructor(options: CacheOptions = {}, ...extra: []) {
    checkNoMore("BufferCache", extra);
    const { cacheBytes = DEFAULT_CACHE_BYTES } = checkOptions("BufferCache", options, ["cacheBytes"]);
    const limit = checkInteger("cacheBytes", cacheBytes, 0);
    super();
    this.cacheBytes = limit;
  }

  /** An uninitialized array, float64 by default. Its memory returns here once it and its views are disposed. */
  acquire(shape: readonly Integer[] | Integer, options: { dtype?: DType } = {}, ...extra: []): NDArray {
    checkNoMore("acquire", extra);
    this.checkOpen("acquire");
    const { dtype = "float64" } = checkOptions("acquire", options, ["dtype"]);
    const type = checkDType("acquire", dtype);
    const layout = packedLayout(checkShape("acquire", shape));
    const allocation = this.lend(layout.size * type.bytes);
    return new NDArray(allocation, allocation.address, type, layout, "owner");
  }

  /** The counts since the cache was made, or since `resetStats`. */
  stats(...extra: []): CacheStats {
    checkNoMore("stats", extra);
    return { ...this.counts };
  }

  /** Starts the counts afresh, and keeps the buffers. */
  resetStats(...extra: []): void {
    checkNoMore("resetStats", extra);
    const { counts } = this;
    counts.hits = counts.misses = counts.evictions = 0;
    counts.peakBytes = this.lentBytes;
  }

  /** Frees every idle buffer. */
  clear(...extra: []): void {
    checkNoMore("clear", extra);
    for (const buffers of this.idle.values()) for (const buffer of buffers) buffer.allocation.letGo();
    this.idle.clear();
    this.counts.cachedBytes = 0;
  }

  /** @internal */
  checkOpen(caller: string): void {
    if (this.released) throw new NdError("disposed", `${caller}: the cache was disposed`);
  }

  /** @internal */
  take(request: number): PooledBuffer {
    const { counts } = this;
    const bytes = sizeClassOf(request);
    let buffer = this.idle.get(bytes)?.pop();
    if (buffer) counts.cachedBytes -= bytes;
    if (buffer?.allocation.isLive) {
      counts.hits++;
    } else {
      // A dead buffer means that shutdown() has dropped them all.
      if (buffer) this.clear();
      buffer = { allocation: Allocation.of(bytes), bytes, idleSince: 0 };
      counts.misses++;
    }
    this.lentBytes += bytes;
    counts.peakBytes = Math.max(counts.peakBytes, this.lentBytes);
    return buffer;
  }

  /** @internal No buffer is ever idle until the result is disposed, for when memory is short. */
  keepNothing(): Disposable {
    this.clear();
    this.shortages++;
    return { [Symbol.dispose]: () => void this.shortages-- };
  }

  /** @internal */
  protected override release(): void {
    this.clear();
  }

  /** @internal */
  takeBack(buffer: PooledBuffer): void {
    const { bytes } = buffer;
    this.lentBytes -= bytes;
    if (this.released || this.shortages > 0 || bytes > this.cacheBytes || !buffer.allocation.isLive) {
      buffer.allocation.letGo();
      return;
    }
    while (this.counts.cachedBytes + bytes > this.cacheBytes) this.evictOldest();
    buffer.idleSince = this.clock++;
    this.counts.cachedBytes += bytes;
    const buffers = this.idle.get(bytes);
    if (buffers) buffers.push(buffer);
    else this.idle.set(bytes, [buffer]);
  }

  /** Idle buffers of other sizes give way when memory is short. */
  private lend(bytes: number): Allocation {
    try {
      return lendFrom(this, bytes);
    } catch (error) {
      if (this.counts.cachedBytes === 0) throw error;
      this.clear();
      return lendFrom(this, bytes);
    }
  }

  private evictOldest(): void {
    const oldest = [...this.idle.values()]
      .filter((buffers) => buffers.length > 0)
      .reduce((a, b) => (a[0].idleSince < b[0].idleSince ? a : b))
      .shift() as PooledBuffer;
    this.counts.cachedBytes -= oldest.bytes;
    this.counts.evictions++;
    oldest.allocation.letGo();
  }
}
