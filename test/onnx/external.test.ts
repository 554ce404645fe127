import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { Constants } from "../../src/onnx/constants.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { externalTensor, floats, model, withSession } from "./models.js";

const WEIGHTS = new Uint8Array(Float32Array.of(1, 2, 3, 4).buffer);

function modelWith(location, range = { offset: 8, length: 8 }) {
  const nodes = [["c = Constant", { value: externalTensor([2], { location }) }], "y = Sum x w c"];
  return model({ nodes, weights: { w: externalTensor([2], { location, ...range }) } });
}

const run = (source, options) => withSession(source, (session) => session.run({ x: floats(0) }).y.toArray(), options);

/** A folder for a model, with weights inside it and beside it. */
function layOut() {
  const root = temporaryFolder();
  const folder = join(root, "model");
  for (const name of ["model/my data", "model-other"]) mkdirSync(join(root, name), { recursive: true });
  for (const name of ["model/my data/w#1.bin", "model-other/w.bin"]) writeFileSync(join(root, name), WEIGHTS);
  const save = (bytes) => {
    writeFileSync(join(folder, "model.onnx"), bytes);
    return join(folder, "model.onnx");
  };
  return { root, folder, save };
}

test("weights are found beside a path, a file URL and a web address", async () => {
  const { root, save } = layOut();
  const path = save(modelWith("./my data/w#1.bin"));
  const server = createServer(({ url }, response) => response.end(readFileSync(join(root, decodeURIComponent(url)))));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  for (const source of [path, pathToFileURL(path), `http://127.0.0.1:${server.address().port}/model/model.onnx`]) {
    expect(await run(source)).toEqual([4, 6]);
  }
});

test("a model given as bytes takes its weights from externalData", async () => {
  const bytes = modelWith("w.bin");
  await expect(run(bytes)).rejects.toThrow(ndError("argument", /"w.bin".*externalData/));
  expect(await run(bytes, { externalData: { "w.bin": WEIGHTS } })).toEqual([4, 6]);
  expect(await run(bytes, { externalData: new Map([["w.bin", new Blob([WEIGHTS])]]) })).toEqual([4, 6]);
  await expect(run(bytes, { externalData: WEIGHTS })).rejects.toThrow(ndError("argument", /object or a Map/));
});

test("a location outside the model's folder is refused, through a link too", async () => {
  const { root, folder, save } = layOut();
  const outside = join(root, "model-other/w.bin");
  symlinkSync(outside, join(folder, "file-link"));
  symlinkSync(join(root, "model-other"), join(folder, "folder-link"));
  const climbs = ["../model-other/w.bin", "my data/../../model-other/w.bin", "..\\model-other\\w.bin"];
  for (const location of [...climbs, outside, pathToFileURL(outside).href, "file-link", "folder-link/w.bin"]) {
    await expect(run(save(modelWith(location)))).rejects.toThrow(ndError("format", /outside the model's folder/));
  }
  expect(await run(save(modelWith("file-link")), { externalData: { "file-link": outside } })).toEqual([4, 6]);
  symlinkSync(join(folder, "my data/w#1.bin"), join(folder, "inner-link"));
  symlinkSync(folder, join(root, "alias"));
  save(modelWith("inner-link"));
  expect(await run(join(root, "alias/model.onnx"))).toEqual([4, 6]);
});

test("a missing file, or a range that it does not hold, is named", async () => {
  const { save } = layOut();
  await expect(run(save(modelWith("absent.bin")))).rejects.toThrow(ndError("io", /absent.bin/));
  for (const range of [{ offset: 12 }, { offset: -8 }, { offset: "0x4" }, { length: 4 }, { length: 1e30 }]) {
    await expect(run(save(modelWith("my data/w#1.bin", range)))).rejects.toThrow(ndError("format", /tensor "w"/));
  }
});

test("after a redirect, weights are found beside the last address, or else beside the first", async () => {
  const stale = new Uint8Array(WEIGHTS.length);
  let files = {};
  const server = createServer(({ url }, response) => {
    if (url === "/latest.onnx") response.writeHead(302, { Location: "/v2/model.onnx" }).end();
    else if (url === "/v2/model.onnx") response.end(modelWith("w.bin"));
    else response.writeHead(files[url] ? 200 : 404).end(files[url]);
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${server.address().port}/latest.onnx`;
  await expect(run(address)).rejects.toThrow(ndError("io", /v2\/w\.bin: HTTP 404.*\d\/w\.bin: HTTP 404/));
  for (files of [{ "/v2/w.bin": WEIGHTS, "/w.bin": stale }, { "/w.bin": WEIGHTS }]) {
    expect(await run(address)).toEqual([4, 6]);
  }
});

test("weights that are written over during a load are refused, and those that are renamed over are still read", async () => {
  const { folder, save } = layOut();
  const [path, weights, next] = [save(modelWith("w.bin")), join(folder, "w.bin"), join(folder, "next.bin")];
  const large = (value) => new Float32Array(1 << 19).fill(value);
  const runWhile = (change) => {
    writeFileSync(weights, large(1));
    utimesSync(weights, 1000, 1000);
    const { add } = Constants.prototype;
    const spy = vi.spyOn(Constants.prototype, "add").mockImplementationOnce(function (...given) {
      change();
      add.apply(this, given);
    });
    return run(path).finally(() => spy.mockRestore());
  };
  await expect(runWhile(() => writeFileSync(weights, large(2)))).rejects.toThrow(ndError("io", /changed while/));
  writeFileSync(next, large(2));
  expect(await runWhile(() => renameSync(next, weights))).toEqual([2, 2]);
});
