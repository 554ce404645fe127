// A model as the kernels see it.
import { Architecture, Setting } from "../../../assembly/abi/training.js";
import { AveragingProxy } from "../../averaging/proxy.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { Resource, scope, unscoped } from "../../ndarray/scope.js";
import { engine } from "../../runtime/runtime.js";
import { UNSPLIT_WORDS } from "../corpus/blocks.js";
import { hasDocuments, hasWordVectors } from "./settings.js";
import type { State } from "./state.js";

export const MAX_LANES = 8;

/** Training with no locks, training through proxies with a key for each of so many lanes, or inference. */
export type Purpose = "racing" | { averagedLanes: number } | "inference";

/** Call inside a scope. The first resource is the plan, and the others are what it points to. */
function writePlan({ settings, vocabulary, tree, tables }: State, purpose: Purpose): [NDArray, ...Resource[]] {
  const { kernels } = engine();
  const plan = new Uint32Array(Setting.Words);
  const parts: Resource[] = [];
  const point = (setting: Setting, part: NDArray | AveragingProxy): number => {
    parts.push(part);
    plan[setting] = part.address;
    return part.address;
  };
  const { model, window, sample, samplingExponent } = settings;
  const size = vocabulary.counts.length;
  const hasContext = purpose === "inference" ? model === "dm" : hasWordVectors(settings);
  plan[Setting.Architecture] = model === "cbow" || model === "dm" ? Architecture.Cbow : Architecture.SkipGram;
  plan[Setting.Dim] = settings.dim;
  if (hasContext) plan[Setting.Window] = window === "all" ? UNSPLIT_WORDS : window;
  plan[Setting.ShrinksWindow] = Number(hasContext && window !== "all");
  plan[Setting.Negatives] = settings.negatives;
  plan[Setting.VocabularySize] = size;
  plan[Setting.Lanes] = typeof purpose === "object" ? purpose.averagedLanes : MAX_LANES;

  const tableSettings: [NDArray, Setting, Setting][] = [
    [tables.input, Setting.Input, Setting.InputProxy],
    [tables.output, Setting.Output, Setting.OutputProxy],
  ];
  if (hasDocuments(settings)) tableSettings.push([tables.documents, Setting.Documents, Setting.DocumentsProxy]);
  for (const [table, setting, proxySetting] of tableSettings) {
    point(setting, table.view(table.layout));
    if (typeof purpose === "object") point(proxySetting, new AveragingProxy(table, purpose.averagedLanes));
  }

  const counts = array(vocabulary.counts).address;
  let total = 0;
  for (let word = 0; word < size; word++) total += vocabulary.counts[word];
  const threshold = sample * total;
  kernels.buildKeepChances(point(Setting.KeepChances, zeros(size, { dtype: "uint32" })), counts, size, threshold);
  if (tree) point(Setting.Tree, array(tree));
  else
    kernels.buildSampler(point(Setting.Sampler, zeros(2 * size, { dtype: "uint32" })), counts, size, samplingExponent);
  return [array(plan), ...parts];
}

/** Make it outside any scope, or inside `unscoped`. */
export class Plan extends Resource {
  private readonly parts: [NDArray, ...Resource[]];

  constructor(state: State, purpose: Purpose) {
    const parts = unscoped(() => scope(() => writePlan(state, purpose)));
    super();
    this.parts = parts;
  }

  get address(): number {
    return this.parts[0].address;
  }

  protected override release(): void {
    for (const part of this.parts) part.dispose();
  }
}
