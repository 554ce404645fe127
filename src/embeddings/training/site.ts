// Where a run's counting and training are done: on this machine, or by the workers of a queue.
import type { CountedCorpus } from "../corpus/blocks.js";
import type { Input } from "../corpus/files.js";
import type { Decoding } from "../corpus/text.js";
import type { TextSettings } from "../corpus/tokenize.js";
import { runEpochs } from "./epochs.js";
import type { Monitor } from "./progress.js";
import type { State } from "./state.js";
import type { Tally } from "./vocabulary.js";

export interface Uncounted {
  input: Input;
  decoding: Decoding;
  text: TextSettings;
  /** The checkpoint whose run this is, if any. */
  resumed: State | undefined;
  monitor: Monitor;
  countHere(): Promise<CountedCorpus>;
}

export interface Site {
  count(corpus: Uncounted): Promise<Tally>;
  /** Trains from the state's position to the end, on what `count` gave. It yields after each epoch. */
  runEpochs(state: State, counted: Tally, monitor: Monitor): AsyncIterable<void>;
}

export const HERE: Site = { count: ({ countHere }) => countHere(), runEpochs };
