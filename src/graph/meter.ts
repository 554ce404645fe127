// One run's use of a cache. Other runs may use the same cache while this one is paused.
import type { Block, BlockSource, BufferCache, CacheStats } from "./buffer-cache.js";

export class Meter implements BlockSource {
  private readonly counts = { hits: 0, misses: 0, evictions: 0, peakBytes: 0 };
  private lentBytes = 0;

  constructor(private readonly cache: BufferCache) {}

  take(bytes: number): Block {
    const { cache, counts } = this;
    const { hits } = cache.counts;
    const block = cache.take(bytes);
    if (cache.counts.hits > hits) counts.hits++;
    else counts.misses++;
    this.lentBytes += block.bytes;
    counts.peakBytes = Math.max(counts.peakBytes, this.lentBytes);
    return block;
  }

  takeBack(block: Block): void {
    const { cache } = this;
    const { evictions } = cache.counts;
    cache.takeBack(block);
    this.counts.evictions += cache.counts.evictions - evictions;
    this.lentBytes -= block.bytes;
  }

  stats(): CacheStats {
    return { ...this.counts, cachedBytes: this.cache.counts.cachedBytes };
  }
}
