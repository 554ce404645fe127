import { checkFinite, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import type { Corpus } from "../embeddings/corpus/sentences.js";
import type { Model } from "../embeddings/model.js";
import type { TrainOptions } from "../embeddings/options.js";
import { optionNamesWith } from "../embeddings/read-options.js";
import { fit, type TrainingKind, WORD_TRAINING } from "../embeddings/train.js";
import type { Backend, CountRequest } from "../embeddings/training/backend.js";
import type { Monitor } from "../embeddings/training/progress.js";
import type { State } from "../embeddings/training/state.js";
import { type CorpusCounts, rowsOfIds, type Sharding, type Vocabulary } from "../embeddings/training/vocabulary.js";
import { NdError } from "../errors.js";
import { Connection } from "./connection.js";
import { QueueCounts } from "./corpus.js";
import { canCountInPieces } from "./count-piece.js";
import { Dispatcher } from "./dispatcher.js";
import { runRounds } from "./rounds.js";
import { Spool } from "./spool.js";
import { checkIsNoUrl } from "./url.js";

/** Options of `trainOnQueue`. */
export interface QueueTrainOptions extends TrainOptions {
  /** The URL of a Redis server, such as `"redis://host:6379"`. */
  queue: string;
  /** The jobs of a round, and so the most workers that can train at once. Defaults to 6. */
  shards?: number;
  /** How often the shards are merged in an epoch. Defaults to 8, or more where a job would have over 4 million words. */
  rounds?: number;
  /** How long the run goes on without Redis, or without any worker at work, before it fails. Defaults to 20. */
  waitSeconds?: number;
}

const QUEUE_OPTIONS = ["queue", "shards", "rounds", "waitSeconds"];
const DEFAULT_SHARDS = 6;
const MAX_SHARDS = 1024;
const DEFAULT_ROUNDS = 8;
const MAX_ROUNDS = 100_000;
const DEFAULT_JOB_WORDS = 4e6;
const DEFAULT_WAIT_SECONDS = 20;

function checkSharding(caller: string, { shards, rounds }: Partial<Sharding>): Partial<Sharding> {
  return {
    shards: shards === undefined ? shards : checkInteger(`${caller}: shards`, shards, 1, MAX_SHARDS),
    rounds: rounds === undefined ? rounds : checkInteger(`${caller}: rounds`, rounds, 1, MAX_ROUNDS),
  };
}

class QueueBackend implements Backend {
  private readonly spool = new Spool();
  /** From when counting begins, by when all the options have been checked. */
  private dispatcher: Dispatcher | undefined;

  constructor(
    private readonly caller: string,
    private readonly connect: () => Promise<Dispatcher>,
    private readonly given: Partial<Sharding>,
  ) {}

  async count(corpus: CountRequest): Promise<CorpusCounts> {
    const { input, text, decoding, monitor, resumed } = corpus;
    const earlier = checkSharding(`${this.caller}: the checkpoint`, resumed?.corpus.sharding ?? {});
    const shards = this.given.shards ?? earlier.shards ?? DEFAULT_SHARDS;
    const dispatcher = await this.connect();
    this.dispatcher = dispatcher;
    let counts: CorpusCounts | undefined;
    try {
      // A list's tokens are not text, and a function cannot travel.
      if ("files" in input && canCountInPieces(text)) {
        const spread = new QueueCounts(this.spool);
        counts = spread;
        await spread.count(input.files, decoding, text, { dispatcher, monitor, width: shards + 1 });
      } else {
        const counted = await corpus.countLocally();
        counts = counted;
        for await (const block of counted.blocks()) {
          this.spool.append(block);
          await monitor.counted(counted.words);
        }
      }
    } catch (error) {
      counts?.[Symbol.dispose]();
      throw error;
    }
    const enough = Math.max(DEFAULT_ROUNDS, Math.ceil(counts.words / (shards * DEFAULT_JOB_WORDS)));
    counts.sharding = { shards, rounds: this.given.rounds ?? earlier.rounds ?? enough };
    return counts;
  }

  async *runEpochs(state: State, { lexicon }: CorpusCounts, monitor: Monitor): AsyncIterable<void> {
    const rowOfId = await monitor.run(rowsOfIds(lexicon, state.vocabulary.words));
    yield* runRounds(state, { spool: this.spool, rowOfId }, this.dispatcher as Dispatcher, monitor);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.spool[Symbol.dispose]();
    await this.dispatcher?.close();
  }
}

/** @internal As `fit`, on a queue. */
export async function fitOnQueue(
  kind: TrainingKind,
  corpus: unknown,
  given: QueueTrainOptions,
  approve?: (vocabulary: Vocabulary) => void,
): Promise<Model> {
  const { caller } = kind;
  checkIsNoUrl(caller, given);
  checkOptions(caller, given, [...optionNamesWith(kind.ownOptions), ...QUEUE_OPTIONS] as (keyof QueueTrainOptions)[]);
  const { queue, shards, rounds, waitSeconds = DEFAULT_WAIT_SECONDS, ...options } = given;
  const sharding = checkSharding(caller, { shards, rounds });
  if (waitSeconds !== Infinity && checkFinite(`${caller}: waitSeconds`, waitSeconds) < 1) {
    throw new NdError("argument", `${caller}: waitSeconds must be at least 1, got ${waitSeconds}`);
  }
  const connect = async (): Promise<Dispatcher> => {
    const connection = await Connection.open(caller, queue);
    return connection.start(() => new Dispatcher(caller, connection, waitSeconds));
  };
  await using backend = new QueueBackend(caller, connect, sharding);
  return await fit(kind, corpus, options, approve, backend);
}

/** As `train`, with the counting and training done by the workers of a queue. This process merges what they learn. */
export async function trainOnQueue(corpus: Corpus, options: QueueTrainOptions, ...extra: []): Promise<Model> {
  checkNoMore("trainOnQueue", extra);
  return fitOnQueue({ ...WORD_TRAINING, caller: "trainOnQueue" }, corpus, options);
}
