// Where a run's counting and training are done: on this machine, or by the workers of a queue.
import type { CountedCorpus } from "../corpus/blocks.js";
import type { Input } from "../corpus/files.js";
import type { Decoding } from "../corpus/text.js";
import type { TextSettings } from "../corpus/tokenize.js";
import { runEpochs } from "./epochs.js";
import type { Monitor } from "./progress.js";
import type { State } from "./state.js";
import type { CorpusCounts } from "./vocabulary.js";

export interface CountRequest {
  input: Input;
  decoding: Decoding;
  text: TextSettings;
  /** The checkpoint whose run this is, if any. */
  resumed: State | undefined;
  monitor: Monitor;
  countLocally(): Promise<CountedCorpus>;
}

export interface Backend {
  count(corpus: CountRequest): Promise<CorpusCounts>;
  /** Trains from the state's position to the end, on what `count` gave. It yields after each epoch. */
  runEpochs(state: State, counted: CorpusCounts, monitor: Monitor): AsyncIterable<void>;
}

export const LOCAL: Backend = { count: ({ countLocally }) => countLocally(), runEpochs };
