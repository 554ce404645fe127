// NumPy and the reference safetensors read what is written here, and write what is read here.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { DTYPES, randomArray, seeded, temporaryFolder } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { bitsOf, make, npyOf, recipes } from "./support.js";

const PRELUDE = `
import json, os, sys, numpy as np
os.chdir(sys.argv[1])
def bits(arrays):
    return {name: dict(dtype=a.dtype.name, shape=a.shape, hex=a.tobytes().hex()) for name, a in arrays.items()}
`;

const python = (context, folder, program) => JSON.parse(runPython(context, ["-c", PRELUDE + program, folder]));
const bitsOfAll = (named) => Object.fromEntries([...named].map(([name, array]) => [name, bitsOf(array)]));

/** Sixty arrays among which is every dtype, disposed together. */
function assortment() {
  const named = new Map(fc.sample(recipes, 60).map((recipe, index) => [`größe/${index}`, make(recipe)]));
  expect(new Set([...named.values()].map(({ dtype }) => dtype))).toEqual(new Set(DTYPES));
  return Object.assign(named, { [Symbol.dispose]: () => named.forEach((array) => void array.dispose()) });
}

test("NumPy, both ways", async (context) => {
  const folder = temporaryFolder();
  using arrays = assortment();
  const labels = ["", "cat", "日本語", "😀"];
  await nd.save(join(folder, "stored.npz"), arrays);
  await nd.save(join(folder, "deflated.npz"), arrays, { compress: true });
  await nd.save(join(folder, "labels.npy"), labels);
  const seen = python(
    context,
    folder,
    `
stored = dict(np.load("stored.npz"))
swapped = {name: a.byteswap().view(a.dtype.newbyteorder()) for name, a in stored.items()}
np.savez("again.npz", **stored)
np.savez_compressed("swapped.npz", **swapped, labels=np.load("labels.npy"))
print(json.dumps([bits(stored), bits(np.load("deflated.npz")), np.load("labels.npy").tolist()]))`,
  );
  expect(seen).toEqual([bitsOfAll(arrays), bitsOfAll(arrays), labels]);
  for (const name of ["again.npz", "swapped.npz"]) {
    using back = await nd.loadAll(join(folder, name));
    expect(bitsOfAll(back)).toEqual(bitsOfAll(arrays));
  }
  expect(await nd.loadStrings(join(folder, "swapped.npz"), { name: "labels" })).toEqual(labels);
});

test("NumPy reads large members, and more members than a plain zip counts", { tags: "slow" }, async (context) => {
  const folder = temporaryFolder();
  using large = nd.zeros([4_300_000]);
  using noise = randomArray(seeded(1), [100_000]);
  nd.scope(() => nd.copyTo(large.slice("-100000:"), noise));
  using one = nd.array(1);
  await nd.save(join(folder, "stored.npz"), { large, one });
  await nd.save(join(folder, "deflated.npz"), { large, one }, { compress: true });
  const many = nd.encodeAll(new Map(Array.from({ length: 65_536 }, (_, index) => [`${index}`, []])).set("one", one));
  writeFileSync(join(folder, "many.npz"), many);
  const seen = python(
    context,
    folder,
    `
files = [np.load(name + ".npz") for name in ("stored", "deflated", "many")]
print(json.dumps([[len(f), f["one"].item()] for f in files] + [f["large"][-2:].tolist() for f in files[:2]]))`,
  );
  const tail = noise.toArray().slice(-2);
  expect(seen).toEqual([[2, 1], [2, 1], [65_537, 1], tail, tail]);
  for (const name of ["stored.npz", "deflated.npz"]) {
    using back = await nd.load(join(folder, name), { name: "large" });
    expect([...back.data.subarray(-2)]).toEqual(tail);
  }
  using last = nd.decode(many, { name: "one" });
  expect(last.item()).toBe(1);
});

test("safetensors, both ways", async (context) => {
  const folder = temporaryFolder();
  using arrays = assortment();
  const metadata = { größe: 'a "b"\n' };
  await nd.save(join(folder, "ours.safetensors"), arrays, { metadata });
  const seen = python(
    context,
    folder,
    `
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
tensors, metadata = load_file("ours.safetensors"), safe_open("ours.safetensors", "numpy").metadata()
save_file(tensors, "theirs.safetensors", metadata)
print(json.dumps([bits(tensors), metadata]))`,
  );
  expect(seen).toEqual([bitsOfAll(arrays), metadata]);
  using back = await nd.loadAll(join(folder, "theirs.safetensors"));
  expect([bitsOfAll(back), back.metadata]).toEqual(seen);
});

test("every spelling that NumPy has for a dtype means the same here", (context) => {
  const program = `
spellings = [*np.sctypeDict, *(order + code for order in "<>=|" for code in np.typecodes["All"])]
print(json.dumps({text: np.dtype(text).name for text in spellings if text != "a"}))`;
  const spellings = Object.entries(python(context, temporaryFolder(), program));
  expect(spellings.length).toBeGreaterThan(100);
  for (const [descr, dtype] of spellings) {
    using read = nd.decodeAll(npyOf(`'${descr}'`, "(0,)"));
    if ([...DTYPES, "complex64", "complex128"].includes(dtype))
      expect([descr, read.get("arr_0")?.dtype]).toEqual([descr, dtype]);
    else expect(read.skipped.get("arr_0")).not.toMatch(/does not define/);
  }
});
