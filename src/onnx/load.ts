import { checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { blame } from "../graph/node.js";
import { RunnableGraph } from "../graph/runnable.js";
import { finish } from "../io/reading.js";
import { nameOf, pinned, request, type Source } from "../io/source.js";
import type { Stash } from "../stash/stash.js";
import { OpenFiles } from "./bytes.js";
import { convert } from "./convert.js";
import { attachExternalData, checkExternalData, type ExternalData } from "./external.js";
import { inlineFunctions } from "./functions.js";
import type { OperatorTable } from "./ops/table.js";
import { decodeModel, MAX_MODEL_BYTES, type ModelProto } from "./schema.js";
import { operatorsOf, unsupportedIn } from "./support.js";

/** Options of `loadOnnx`. */
export interface OnnxOptions {
  /**
   * The files that hold the model's weights, by the locations that the model gives for them. Without an entry, a file
   * is looked for in the folder of a model that is given by its path or URL.
   */
  externalData?: ExternalData;
  /** Names of values inside the model that must not be optimized away, so that they can be asked for. */
  keep?: readonly string[];
  /** Where the weights are kept, so that every thread that loads the model with this stash uses one copy of them. */
  stash?: Stash;
}

interface Settings {
  readonly stash?: Stash;
  readonly externalData?: ReadonlyMap<string, Source>;
  readonly keep?: readonly string[];
}

function checkKept({ graph }: ModelProto, keep: readonly string[]): void {
  const { nodes = [], inputs = [], initializers = [] } = graph;
  const named = [...inputs, ...initializers].map(({ name }) => name);
  const names = new Set(keep.length > 0 ? nodes.flatMap(({ outputs = [] }) => outputs).concat(named as string[]) : []);
  const unknown = keep.find((name) => !name || !names.has(name));
  if (unknown !== undefined) throw new NdError("argument", `keep: the model has no value ${show(unknown)}`);
}

async function graphOf(
  model: ModelProto,
  table: OperatorTable,
  { keep = [], stash }: Settings,
  files: OpenFiles,
): Promise<Graph> {
  const shared = stash && new (await import("./shared-weights.js")).SharedWeights(stash);
  const graph = new RunnableGraph.Loaded() as Graph;
  try {
    const steps = convert(model, table, graph.definitionFor("loadOnnx"), keep, shared);
    await (shared ? shared.inTurn(steps) : finish(steps));
    await files.checkUnchanged();
    return graph;
  } catch (error) {
    graph.dispose();
    throw error;
  }
}

/** @internal `externalFiles` are those that weights were read from. */
export async function readOnnx(
  source: Source,
  settings: Settings = {},
): Promise<{ graph: Graph; externalFiles: Source[] }> {
  const files = new OpenFiles();
  try {
    const response = await request(source);
    const model = inlineFunctions(decodeModel(await files.openModel(response ?? source, MAX_MODEL_BYTES)));
    const table = await operatorsOf(model);
    const missing = unsupportedIn(model, table);
    if (missing.length > 0) throw new NdError("unsupported", `it needs what is not supported: ${missing.join("; ")}`);
    checkKept(model, settings.keep ?? []);
    // Weights lie beside the version that "latest" leads to, but beside the first address if that leads to a cache.
    const homes = response?.redirected ? [response.url, source] : [source];
    const externalFiles = await attachExternalData(model, homes, settings.externalData ?? new Map(), files);
    return { graph: await graphOf(model, table, settings, files), externalFiles };
  } catch (cause) {
    throw blame(`loadOnnx: ${nameOf(source)}`, cause);
  } finally {
    await files.close();
  }
}

function checkNames(keep: unknown = []): string[] {
  const names = Array.isArray(keep) ? Array.from(keep) : undefined;
  if (names?.every((name) => typeof name === "string")) return names;
  throw new NdError("argument", `loadOnnx: keep must be a list of names, got ${show(keep)}`);
}

/** Not by its class, which every app that loads a model would then carry. */
function checkStash(stash: Stash | undefined): Stash | undefined {
  if (stash === undefined || typeof stash?.putIfAbsent === "function") return stash;
  throw new NdError("argument", `loadOnnx: stash must be a stash, as nd.stash(name) gives, got ${show(stash)}`);
}

/** Reads an ONNX model into a graph, with constants folded, layers fused and weights packed. */
export async function loadOnnx(source: Source, options: OnnxOptions = {}, ...extra: []): Promise<Graph> {
  checkNoMore("loadOnnx", extra);
  const { externalData, keep, stash } = checkOptions("loadOnnx", options, ["externalData", "keep", "stash"]);
  const settings = { externalData: checkExternalData(externalData), keep: checkNames(keep), stash: checkStash(stash) };
  return (await readOnnx(pinned(source), settings)).graph;
}
