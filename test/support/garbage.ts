import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Collects garbage, and gives the finalizers their turn. */
export async function collectGarbage() {
  await sleep(0);
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  await sleep(5);
}
