// Which text each shard trains on in each round. It depends on the corpus and the options, never on the workers.

import { Stream, streamOf } from "../embeddings/training/streams.js";
import type { Sharding } from "../embeddings/training/vocabulary.js";
import { scope } from "../ndarray/scope.js";
import { defaultRng } from "../ops/random/index.js";

/** A job's negatives are its own words, so its text comes from about this many places in the corpus. */
const PLACES_PER_JOB = 64;

/** One epoch: the corpus's segments in runs, shuffled and dealt out. */
export class Schedule {
  private readonly runLength: number;
  private readonly order: Float64Array;

  constructor(
    private readonly sharding: Sharding,
    private readonly segments: number,
    seed: number,
    private readonly epoch: number,
  ) {
    this.runLength = Math.ceil(segments / (sharding.rounds * sharding.shards * PLACES_PER_JOB));
    const random = defaultRng(BigInt.asUintN(64, streamOf(seed, Stream.Shards, epoch)));
    const runs = Math.ceil(segments / this.runLength);
    this.order = scope(() => random.permutation(runs).astype("float64").toTypedArray());
  }

  /**
   * The share of the epoch that comes before a round. The first epoch's rounds start short and grow: shards that begin
   * from noise and are left alone for long each settle on axes of their own, which no merge can reconcile.
   */
  shareBefore(round: number): number {
    const share = round / this.sharding.rounds;
    return this.epoch === 0 ? share * share : share;
  }

  /** The ranges of segments for one job. In a tiny corpus there may be none. */
  rangesOf(round: number, shard: number): [from: number, to: number][] {
    const [first, end] = [round, round + 1].map((edge) => Math.round(this.shareBefore(edge) * this.order.length));
    const ranges: [number, number][] = [];
    for (let at = first + shard; at < end; at += this.sharding.shards) {
      const from = this.order[at] * this.runLength;
      ranges.push([from, Math.min(from + this.runLength, this.segments)]);
    }
    return ranges;
  }
}
