// The view of an ONNX model.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { model, tensor } from "../../onnx/models.js";
import { sampleFile } from "../../support/outside.js";
import { drop, enter, press, reusePage, see, seeMessage, textOf, textsOf, usedBytes } from "./driver.js";
import { MODEL_FILES, modelWithWeightsAt, npy, npz, WEIGHTS } from "./samples.js";

const SHAPE = "#inputs label:first-child input";
const VALUE = "#inputs label:last-child input";
const DIFFERENCE = model({ inputs: { a: ["float32", [2]], b: ["float32", [2]] }, nodes: ["y = Sub a b"] });

/** Waits for outputs that begin with these values. */
const seeOutputs = (page, ...values) => see(page, "#outputs .numbers", new RegExp(`^${values.join("")}$`));

test("inputs that come with a model or after it are used, or a message names both sides", async (context) => {
  const page = await reusePage(context);
  await drop(page, MODEL_FILES);
  await see(page, "#made-up", "The page made up “x”");
  await drop(page, { ...MODEL_FILES, "sample.npy": npy(() => nd.array([[10, 10]])) });
  await seeOutputs(page, 40, 20);
  expect([await textOf(page, "#inputs"), await textOf(page, "#made-up")]).toEqual([
    expect.stringContaining("From sample.npy: float64 [1, 2], converted to float32"),
    "",
  ]);
  await drop(page, { "later.npz": npz(() => ({ x: nd.array([[1, 1]]), labels: nd.array([7]) })) });
  await seeOutputs(page, 4, 2);
  await drop(page, { "long.npy": npy(() => nd.zeros([1, 3])) });
  await seeMessage(page, "long.npy has float64 [1, 3] for the input “x” (float32 [batch, 2])");

  await drop(page, { "sub.onnx": DIFFERENCE, "other.npz": npz(() => ({ left: nd.ones([2]), right: nd.ones([2]) })) });
  await seeMessage(page, "The model takes “a” and “b”, but the arrays in other.npz are named “left” and “right”");
  expect(await textsOf(page, "#timing-stage, #outputs")).toEqual(["Not run yet.", ""]);
  await drop(page, { "b.npy": npy(() => nd.array([1, 2])), "first.npy": npy(() => nd.array([9, 9])) });
  await seeOutputs(page, 8, 7);
  await page.getByText("Make one up instead").first().click();
  await enter(page, `${VALUE}:visible`, "5");
  await seeOutputs(page, 4, 3);

  await drop(page, { "weights.npz": npz(() => ({ w: nd.ones([2]) })) });
  await press(page, "Open it under “Arrays”");
  await see(page, "#arrays-title", "weights.npz");
});

test("missing weights, a mistyped field and a failed run are explained in the page's words", async (context) => {
  const page = await reusePage(context);
  await drop(page, { "net.onnx": modelWithWeightsAt("weights/net.data") });
  await seeMessage(page, "net.onnx keeps weights in another file, net.data. Drop that now");
  await drop(page, { "net.data": WEIGHTS });
  await see(page, "#outputs", "float32 [1, 2]");
  for (const [field, text, message] of [
    [VALUE, "ten", "“Value” of x must be a number"],
    [SHAPE, "1; two", "“Shape” of x must be whole numbers with commas between them, as in 1, 2"],
    [SHAPE, "3, 5", "“Shape” of x must fit the model's [batch, 2]"],
  ]) {
    await enter(page, field, text);
    await seeMessage(page, message);
  }
  await page.locator(VALUE).fill("10");
  await enter(page, SHAPE, "9999999999, 2");
  await seeMessage(page, "“Shape” of x is too large");
  await enter(page, SHAPE, "(2 x 2)");
  await seeOutputs(page, 40, 20, 40, 20);

  const weights = { table: tensor("float32", [1], [5]) };
  await drop(page, { "pick.onnx": model({ inputs: { at: ["int64", [1]] }, weights, nodes: ["y = Gather table at"] }) });
  await seeMessage(page, "did not run on these inputs. Change their “Shape” or “Value”");
  await drop(page, { "odd.onnx": model({ nodes: ["y = Frobnicate x"] }) });
  await seeMessage(page, /odd.onnx is a model that ndwasm cannot run.*Frobnicate/s);
});

test("the page answers while a model runs, Stop ends the run, and nothing is left of a model", async (context) => {
  const page = await reusePage(context);
  async function usedByQuickModel() {
    await drop(page, { "sub.onnx": DIFFERENCE });
    await see(page, "#profile", "Sub");
    return usedBytes(page);
  }
  const used = await usedByQuickModel();
  const body = {
    inputs: { step: ["int64", []], more: ["bool", []], before: ["float32"] },
    nodes: ["still = Identity more", "after = Neg before"],
    outputs: ["still", "after"],
  };
  const endless = model({ weights: { go: tensor("bool", [], [1]) }, nodes: [["y = Loop _ go x", { body }]] });
  await drop(page, { "endless.onnx": endless });
  await see(page, "#timing-stage", "Running…");
  await page.locator("#stop-model").click();
  await see(page, "#timing-stage", "Stopped");
  await press(page, "Run and time");
  expect(await usedByQuickModel()).toBe(used);
});

test("a slow model is profiled only on request, since that holds the page", async (context) => {
  const page = await reusePage(context);
  // Each look at this clock finds it a tenth of a second later.
  await page.evaluate(() => {
    let now = performance.now();
    performance.now = () => (now += 100);
  });
  context.onTestFinished(() => page.evaluate(() => void Reflect.deleteProperty(performance, "now")));
  await drop(page, MODEL_FILES);
  await see(page, "#profile", "The page will wait");
  await press(page, "Profile by operator");
  await see(page, "#profile", "MatMul");
});

test("a trained model runs on made-up inputs, and on real ones gives ONNX Runtime's outputs", async (context) => {
  const read = (name) => readFileSync(sampleFile(context, `onnx/silero_vad/${name}`));
  using expected = nd.decode(read("outputs.npz"), { name: "output" });
  const page = await reusePage(context);
  await drop(page, { "vad.onnx": read("model.onnx") });
  await see(page, "#outputs", "float32 [1, 1]");
  await drop(page, { "inputs.npz": read("inputs.npz") });
  await see(page, "#outputs", "float32 [4, 1]");
  const values = await textsOf(page, "#outputs li:first-child .numbers span");
  expect(values.map(Number)).toEqual(Array.from(expected.data, (value) => expect.closeTo(value, 3)));
});
