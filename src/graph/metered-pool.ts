// Counts one run's use of a cache. Other runs may use the same cache while this one is paused.
import type { BufferCache, BufferPool, CacheStats, PooledBuffer } from "./buffer-cache.js";

export class MeteredPool implements BufferPool {
  private readonly counts = { hits: 0, misses: 0, evictions: 0, peakBytes: 0 };
  private lentBytes = 0;

  constructor(private readonly cache: BufferCache) {}

  take(bytes: number): PooledBuffer {
    const { cache, counts } = this;
    const { hits } = cache.counts;
    const buffer = cache.take(bytes);
    if (cache.counts.hits > hits) counts.hits++;
    else counts.misses++;
    this.lentBytes += buffer.bytes;
    counts.peakBytes = Math.max(counts.peakBytes, this.lentBytes);
    return buffer;
  }

  takeBack(buffer: PooledBuffer): void {
    const { cache } = this;
    const { evictions } = cache.counts;
    cache.takeBack(buffer);
    this.counts.evictions += cache.counts.evictions - evictions;
    this.lentBytes -= buffer.bytes;
  }

  stats(): CacheStats {
    return { ...this.counts, cachedBytes: this.cache.counts.cachedBytes };
  }
}
