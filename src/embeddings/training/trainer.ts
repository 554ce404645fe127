// The kernels' side of a run: their plan, and the block that they are working on.
import { Architecture, Mark, Selected, Setting } from "../../../assembly/abi/training.js";
import { AveragingProxy } from "../../averaging/proxy.js";
import { array, zeros } from "../../ndarray/create.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { Resource } from "../../ndarray/scope.js";
import { engine } from "../../runtime/runtime.js";
import { BLOCK_CAPACITY } from "../corpus/blocks.js";
import type { Settings } from "./options.js";
import { Stream, streamOf } from "./streams.js";
import type { Tables } from "./tables.js";
import { buildTree } from "./tree.js";
import type { Vocabulary } from "./vocabulary.js";

const NEGATIVE_EXPONENT = 0.75;
const MAX_LANES = 8;
/** Averaging divides a shared row's step among the lanes, and a small corpus has too few rounds to make up for it. */
const WORDS_PER_AVERAGED_LANE = 250_000;

/** Make it inside a scope that returns it. */
export class Trainer extends Resource {
  /** What the rate is multiplied by, to make up for the averaging. */
  private readonly boost: number;
  private readonly owned: Resource[] = [];
  private readonly plan: NDArray;
  private readonly tokens: NDArray;
  private readonly totals: NDArray;
  private selected = 0;
  private stream = 0n;

  constructor(
    private readonly settings: Settings,
    { counts }: Vocabulary,
    { input, output }: Tables,
    corpusWords: number,
  ) {
    super();
    const { kernels } = engine();
    const size = counts.length;
    const own = <T extends Resource>(resource: T): T => {
      this.owned.push(resource);
      return resource;
    };
    const words = (length: number): NDArray => own(zeros(length, { dtype: "uint32" }));
    const averagedLanes = Math.min(Math.ceil(corpusWords / WORDS_PER_AVERAGED_LANE), MAX_LANES);
    const lanes = settings.deterministic ? averagedLanes : MAX_LANES;
    this.boost = settings.deterministic ? 1 + (lanes - 1) / (MAX_LANES - 1) : 1;
    this.tokens = own(zeros(BLOCK_CAPACITY, { dtype: "int32" }));
    this.totals = own(zeros(2));

    const plan = new Uint32Array(Setting.Words);
    plan[Setting.Architecture] = settings.model === "cbow" ? Architecture.Cbow : Architecture.SkipGram;
    plan[Setting.Dim] = settings.dim;
    plan[Setting.Window] = settings.window;
    plan[Setting.ShrinksWindow] = 1;
    plan[Setting.Negatives] = settings.negatives;
    plan[Setting.VocabularySize] = size;
    plan[Setting.Lanes] = lanes;
    plan[Setting.Input] = input.address;
    plan[Setting.Output] = output.address;
    plan[Setting.Selected] = words(BLOCK_CAPACITY * Selected.Words).address;
    plan[Setting.Totals] = this.totals.address;
    if (settings.deterministic) {
      plan[Setting.InputProxy] = own(new AveragingProxy(input, lanes)).address;
      plan[Setting.OutputProxy] = own(new AveragingProxy(output, lanes)).address;
    }

    using weights = array(counts);
    const threshold = settings.sample * counts.reduce((sum, count) => sum + count);
    plan[Setting.KeepChances] = words(size).address;
    kernels.buildKeepChances(plan[Setting.KeepChances], weights.address, size, threshold);
    if (settings.loss === "hierarchical") {
      plan[Setting.Tree] = own(array(buildTree(counts))).address;
    } else {
      plan[Setting.Sampler] = words(2 * size).address;
      kernels.buildSampler(plan[Setting.Sampler], weights.address, size, NEGATIVE_EXPONENT);
    }
    this.plan = own(array(plan));
  }

  /** The sum of the losses, and the number of predictions, since they were last set. */
  get lossTotals(): [loss: number, predictions: number] {
    return this.totals.toArray() as [number, number];
  }

  set lossTotals(totals: [loss: number, predictions: number]) {
    (this.totals.data as Float64Array).set(totals);
  }

  /** Subsamples a block of lexicon ids, and returns how many rounds it will take. */
  load(block: Int32Array, rowOfId: Int32Array, epoch: number, blockNumber: number): number {
    const tokens = this.tokens.data as Int32Array;
    for (let position = 0; position < block.length; position++) {
      const token = block[position];
      // A file that changes between epochs can bring words that were never counted.
      tokens[position] = token < 0 ? token : token < rowOfId.length ? rowOfId[token] : Mark.Rare;
    }
    const { kernels } = engine();
    const { seed } = this.settings;
    const subsampling = streamOf(seed, Stream.Subsampling, epoch, blockNumber);
    this.stream = streamOf(seed, Stream.Windows, epoch, blockNumber);
    this.selected = kernels.selectWords(this.plan.address, this.tokens.address, block.length, subsampling);
    return kernels.roundsFor(this.plan.address, this.selected);
  }

  /** Runs some rounds of the loaded block, over the whole of which the rate falls from `firstRate` to `lastRate`. */
  run(firstRound: number, rounds: number, firstRate: number, lastRate: number): void {
    const { address } = checkArray("train: the model", this.plan);
    const { boost } = this;
    engine().kernels.trainRounds(
      address,
      this.selected,
      firstRound,
      rounds,
      this.stream,
      firstRate * boost,
      lastRate * boost,
    );
  }

  override dependencies(): Iterable<unknown> {
    return this.owned;
  }

  protected override release(): void {
    for (const resource of this.owned) resource.dispose();
  }
}
