import { expect, test } from "vitest";
import { core } from "../../build/kernels.ts";
import { compile } from "../../src/runtime/binary.js";

test("the shipped kernels export nothing of the checked build", () => {
  const exported = WebAssembly.Module.exports(compile(core).module).map(({ name }) => name);
  expect(exported).toContain("allocate");
  expect(exported.filter((name) => /refus|damage|forceGrowth/i.test(name))).toEqual([]);
});
