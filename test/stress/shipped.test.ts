import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("the shipped kernels export nothing of the checked build", () => {
  const bytes = readFileSync("build/kernels.wasm");
  const exported = WebAssembly.Module.exports(new WebAssembly.Module(bytes)).map(({ name }) => name);
  expect(exported).toContain("allocate");
  expect(exported.filter((name) => /refus|damage|forceGrowth/i.test(name))).toEqual([]);
});
