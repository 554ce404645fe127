// A corpus for a run on a queue: counted by the workers, and kept as ids in a spool.
import { Mark } from "../../assembly/abi/training.js";
import { checkInteger } from "../checks.js";
import type { File } from "../embeddings/corpus/files.js";
import { Lexicon } from "../embeddings/corpus/lexicon.js";
import type { Decoding } from "../embeddings/corpus/text.js";
import { Keys } from "../embeddings/keys.js";
import type { Monitor } from "../embeddings/training/progress.js";
import type { CorpusCounts } from "../embeddings/training/vocabulary.js";
import { validUtf8Text } from "../io/bytes.js";
import { array } from "../ndarray/create.js";
import type { CountFields } from "./count-piece.js";
import type { Dispatcher, Job } from "./dispatcher.js";
import { Payload, pack } from "./payload.js";
import { piecesOf } from "./pieces.js";
import type { Spool } from "./spool.js";

/** A corpus up to this size is checked for sentences to learn from, as it is on one machine. */
const CHECKED_TOKENS = 1 << 23;

/** What the workers have found so far. */
export class QueueCounts implements CorpusCounts {
  readonly lexicon: Lexicon = new Lexicon();
  readonly tags: Keys = new Keys();
  readonly isListOfWords = false;
  words = 0;
  longestSentence = 0;
  invalidCharacters = 0;

  constructor(private readonly spool: Spool) {}

  get checksum(): number {
    return this.spool.checksum;
  }

  get kept(): Int32Array[] | undefined {
    const { spool } = this;
    return spool.tokens > CHECKED_TOKENS ? undefined : [spool.read([[0, spool.segments]])];
  }

  /** At most `width` pieces are in Redis at a time. They are taken in the order of the text, whichever is done first. */
  async count(
    files: readonly File[],
    decoding: Decoding,
    fields: CountFields,
    { dispatcher, monitor, width }: { dispatcher: Dispatcher; monitor: Monitor; width: number },
  ): Promise<void> {
    const jobs: Job[] = [];
    await monitor.counted(0);
    const takeOldest = async (): Promise<void> => {
      const { result } = jobs.shift() as Job;
      await this.add(await monitor.unlessStopped(result), monitor);
      await monitor.counted(this.words);
    };
    const onSkipped = (count: number): void => {
      this.invalidCharacters += count;
    };
    const pieces = piecesOf(files, { ...decoding, onSkipped });
    // Standard input may be silent, and must not keep a signal from being seen.
    const next = async (): Promise<Uint8Array | undefined> => (await monitor.unlessStopped(pieces.next())).value;
    try {
      for (let piece = await next(); piece; piece = await next()) {
        using text = array(piece);
        jobs.push(dispatcher.add("count", pack(fields, { text })));
        if (jobs.length === width) await takeOldest();
      }
    } finally {
      pieces.return(undefined).catch(() => {});
    }
    while (jobs.length > 0) await takeOldest();
  }

  [Symbol.dispose](): void {
    this.lexicon[Symbol.dispose]();
  }

  private async add(packed: Uint8Array, monitor: Monitor): Promise<void> {
    using result = Payload.open("a worker's result", packed);
    const longest = result.fields((fields: { longestSentence: number }) =>
      checkInteger("a length", fields.longestSentence, 0),
    );
    const counts = result.array("counts", "float64", [-1]).toTypedArray();
    const spellings = validUtf8Text(result.array("words", "uint8", [-1]).toTypedArray());
    const words = spellings ? spellings.split("\n", counts.length + 1) : [];
    if (
      words.length !== counts.length ||
      words.includes("") ||
      !counts.every((n) => Number.isSafeInteger(n) && n > 0)
    ) {
      throw result.damaged("its words and counts do not go together");
    }
    const ids = await monitor.run(this.lexicon.merge({ words, counts }));
    const tokens = result.array("tokens", "int32", [-1]).elements as Int32Array;
    let length = 0;
    for (let at = 0; at < tokens.length; at++) {
      if (tokens[at] === Mark.Sentence) continue;
      if (tokens[at] >>> 0 >= ids.length) throw result.damaged("its text has a word that it does not spell");
      tokens[at] = ids[tokens[at]];
      length++;
    }
    this.spool.append(tokens);
    this.words += length;
    this.longestSentence = Math.max(this.longestSentence, longest);
  }
}
