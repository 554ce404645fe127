// One case, for ndwasm and every peer. It runs in Node and in pages.
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { least, ratio } from "../statistics.js";
import { THREADED_MILLISECONDS, timeCalls, timeInTurns } from "../timing.js";
import { adapterFor, prepare } from "./adapter.js";
import { PEERS } from "./libraries.js";

/** A page starts its workers only while its event loop is free. */
const WORKER_START_MS = 100;

/** Seconds for each contender. */
export async function measure(nd, task, native) {
  nd.configure({ threads: 1 });
  const ours = await prepare(adapterFor(nd), task);
  const check = (name, { result }) =>
    checkAgreement(`${task.name}: ${name}`, result, ours.result, TOLERANCE[task.dtype]);
  const contenders = { ndwasm: ours };
  for (const [name, library] of Object.entries(PEERS)) {
    const peer = await prepare(library, task);
    if (!peer) continue;
    check(name, peer);
    contenders[name] = peer;
  }
  if (native) check("NumPy", native);

  const seconds = await timeInTurns(contenders, { slowPeersRest: true });

  nd.configure({ threads: 2 });
  const threaded = await prepare(adapterFor(nd), task);
  check("ndwasm on two threads", threaded);
  await new Promise((resolve) => setTimeout(resolve, WORKER_START_MS));
  const onTwo = timeCalls({ "2 threads": threaded.call }, { rounds: 5, milliseconds: THREADED_MILLISECONDS });
  for (const { inputs } of [threaded, ...Object.values(contenders)]) for (const input of inputs) input.dispose();
  return { ...seconds, ...onTwo, NumPy: native?.seconds };
}

/** The fastest peer's time over ndwasm's, on one thread and on two. */
export function leadsOf(seconds) {
  const best = least(Object.keys(PEERS).flatMap((name) => (seconds[name] ? [seconds[name]] : [])));
  return { one: ratio(best, seconds.ndwasm), two: ratio(best, seconds["2 threads"]) };
}
