import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

export const PEERS = resolve("scripts/bench/node_modules");

export function needPeer(context, name) {
  context.skip(!existsSync(resolve(PEERS, name)), "no peer: run npm ci --prefix scripts/bench");
}

/** The module whose behaviour ndwasm/ort follows. */
export function onnxruntimeWeb(context) {
  needPeer(context, "onnxruntime-web");
  const ort = createRequire(resolve("scripts/bench/package.json"))("onnxruntime-web");
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "fatal";
  return ort;
}
