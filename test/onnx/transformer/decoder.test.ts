// A whole decoder, token by token, and what becomes of its cache.
import { expect, test } from "vitest";
import { writeDecoder } from "../../../scripts/bench/decoder/model.js";
import * as nd from "../../../src/index.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { usePeer } from "../../oracles/onnx-peer.js";
import { withSession } from "../models.js";
import { expectOutputs, plainOf } from "./nodes.js";

const SIZE = { width: 64, hidden: 96, layers: 2, heads: 4, keyHeads: 2, vocabulary: 50, accuracyLevel: 0 };
const MODEL = writeDecoder(SIZE);
const PARTS = ["0.key", "0.value", "1.key", "1.value"];

/** The feeds for `tokens`, after the step that gave `before`. */
function feedsFor(tokens, before = {}) {
  const pasts = PARTS.map((part) => before[`present.${part}`] ?? nd.zeros([1, 2, 0, 16], { dtype: "float32" }));
  return {
    input_ids: nd.array([tokens], { dtype: "int64" }),
    attention_mask: nd.ones([1, pasts[0].shape[2] + tokens.length], { dtype: "int64" }),
    ...Object.fromEntries(PARTS.map((part, at) => [`past_key_values.${part}`, pasts[at]])),
  };
}

const textOf = (length) => Array.from({ length }, (_, at) => (7 * at) % 50);
const lastOf = (outputs) => plainOf({ ...outputs, logits: outputs.logits.slice(0, -1) });

test("agrees with onnxruntime", async (context) => {
  const peer = usePeer(context);
  const [feeds, outputs] = await withSession(MODEL, (session) => {
    const next = feedsFor([3], session.run(feedsFor(textOf(20))));
    return [next, session.run(next)].map(plainOf);
  });
  expectOutputs(outputs, (await peer(MODEL, feeds))[0]);
});

test("a text gives the same token by token as at once, and its cache seldom moves", () =>
  withSession(MODEL, (session) => {
    const text = textOf(200);
    const buffers = new Set();
    let outputs = {};
    for (const token of text) {
      outputs = session.run(feedsFor([token], outputs));
      buffers.add(outputs["present.1.value"].allocation);
    }
    expectOutputs(lastOf(outputs), lastOf(session.run(feedsFor(text))));
    expect(buffers.size).toBe(3);
  }));

test("a past that is extended in several ways stays as it was, and so does each branch", () =>
  withSession(MODEL, (session) => {
    const stem = session.run(feedsFor([1, 2, 3]));
    const before = plainOf(stem);
    const branches = [4, 5, 6].map((token) => session.run(feedsFor([token], stem)));
    const leaves = branches.map((branch) => session.run(feedsFor([7], branch)));
    for (const [at, token] of [4, 5, 6].entries()) {
      expectOutputs(lastOf(branches[at]), lastOf(session.run(feedsFor([1, 2, 3, token]))));
      expectOutputs(lastOf(leaves[at]), lastOf(session.run(feedsFor([1, 2, 3, token, 7]))));
    }
    expect(plainOf(stem)).toEqual(before);
  }));

test("a past that is cut short, or fed to two inputs, is not written over", () =>
  withSession(MODEL, (session) => {
    const whole = session.run(feedsFor([1, 2, 3]));
    const before = plainOf(whole);
    const changed = (change) => Object.fromEntries(PARTS.map((part) => [`present.${part}`, change(`present.${part}`)]));
    const rewound = session.run(
      feedsFor(
        [9],
        changed((name) => whole[name].slice("...", ":2", ":")),
      ),
    );
    expectOutputs(lastOf(rewound), lastOf(session.run(feedsFor([1, 2, 9]))));
    const [shared, copied] = [(key) => key, (key) => key.copy()].map((hold) =>
      session.run(
        feedsFor(
          [9],
          changed(() => hold(whole["present.0.key"])),
        ),
      ),
    );
    expect(plainOf(shared)).toEqual(plainOf(copied));
    expect(plainOf(whole)).toEqual(before);
  }));

test("weights take five bits each, with their scales", async () => {
  const size = { ...SIZE, width: 256, hidden: 1024, layers: 1, heads: 16, keyHeads: 16, vocabulary: 16 };
  const before = nd.memory().usedBytes;
  using _graph = await loadOnnx(writeDecoder(size));
  const [weights, angles] = [256 * (4 * 256 + 3 * 1024 + 16), 2048 * 16 * 4];
  expect(nd.memory().usedBytes - before - angles).toBeGreaterThan((weights * 5) / 8);
  expect(nd.memory().usedBytes - before - angles).toBeLessThan((weights * 5.3) / 8);
});

test("a past from outside gives a packed cache, which gets room when it comes back", () =>
  withSession(MODEL, (session) => {
    const stem = Object.entries(session.run(feedsFor([1, 2, 3]))).map(([name, array]) => [name, array.copy()]);
    const steps = [Object.fromEntries(stem)];
    for (const token of [4, 5, 6]) steps.push(session.run(feedsFor([token], steps.at(-1))));
    const [, first, second, third] = steps.map((outputs) => outputs["present.1.value"]);
    expect(first.layout.isPackedIn("c")).toBe(true);
    expect(third.allocation).toBe(second.allocation);
    expectOutputs(lastOf(steps[3]), lastOf(session.run(feedsFor([1, 2, 3, 4, 5, 6]))));
  }));
