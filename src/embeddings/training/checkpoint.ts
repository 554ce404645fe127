// Which files a run's checkpoints may replace.
import { NdError } from "../../errors.js";
import { loadAll } from "../../io/load.js";
import { checkCanWrite } from "../../io/sink.js";
import { isRereadable, nameOf, readSource } from "../../io/source.js";
import { HEADER, type Header, parseHeader } from "./model-file.js";
import { isSameOption, type Settings } from "./settings.js";
import type { State } from "./state.js";

/** The header of the model in a file, without its tables; undefined for any other file. */
export async function headerAt(path: string): Promise<Header | undefined> {
  try {
    using arrays = await loadAll(path, { names: [HEADER] });
    const header = parseHeader(arrays);
    return header.position && header.settings && header.corpus && header.losses ? header : undefined;
  } catch {
    return undefined;
  }
}

async function isEmpty(path: string): Promise<boolean> {
  for await (const _ of readSource(path)) return false;
  return true;
}

/** Runs on one corpus differ in their settings, or in how many epochs came before them. */
function isOfSameRun(saved: Header, { settings, corpus, losses, position }: State): boolean {
  return (
    isSameOption(saved.corpus, corpus) &&
    saved.losses.length - saved.position.epoch === losses.length - position.epoch &&
    Object.entries(saved.settings).every(([name, value]) => isSameOption(value, settings[name as keyof Settings]))
  );
}

/**
 * Refuses now a path that checkpoints cannot or must not be written to. They replace only a model, and so never the
 * corpus. They replace an unfinished model only if `earlier`, which the run goes on from, is a state of the same run.
 */
export async function checkCheckpointPath(caller: string, path: string, earlier: State | undefined): Promise<void> {
  await checkCanWrite(path);
  if (!(await isRereadable(path)) || (await isEmpty(path))) return;
  const header = await headerAt(path);
  const refusal = (reason: string): NdError =>
    new NdError("argument", `${caller}: the checkpoint would replace ${nameOf(path)}, ${reason}`);
  if (header === undefined) throw refusal("which is no saved model; choose another path, or delete it");
  if (header.position.epoch < header.settings.epochs && !(earlier && isOfSameRun(header, earlier))) {
    throw refusal("whose run is unfinished; finish that with the resume option, or delete it to start again");
  }
}
