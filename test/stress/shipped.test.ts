import { expect, test } from "vitest";
import { core } from "../../build/kernels.ts";

test("the shipped kernels export nothing of the checked build", () => {
  const bytes = Buffer.from(core.pieces[0], "latin1");
  const exported = WebAssembly.Module.exports(new WebAssembly.Module(bytes)).map(({ name }) => name);
  expect(exported).toContain("allocate");
  expect(exported.filter((name) => /refus|damage|forceGrowth/i.test(name))).toEqual([]);
});
