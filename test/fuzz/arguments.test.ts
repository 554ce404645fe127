// No public call ignores an argument or an option.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { catalogue, failureOf, withOptions } from "./calls/catalogue.js";

// The examples save files under relative names.
const folder = mkdtempSync(join(tmpdir(), "ndwasm-"));
process.chdir(folder);
afterAll(() => {
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
});

// JSON.stringify passes toJSON a key.
const CALLS = (await catalogue()).filter(({ name }) => name !== ".toJSON");
/** More than any function has parameters. */
const LAST_PLACE = 6;

/** The names of the calls for which some of the `variants` of the arguments is not refused with an NdError. */
async function namesThatAccept(variants) {
  const names = new Set();
  for (const call of CALLS) {
    for (const [label, more] of variants(call)) {
      if (!((await failureOf(call, call.examples[0], more)) instanceof nd.NdError)) names.add(`${call.name} ${label}`);
    }
  }
  return [...names];
}

/** Puts `value` that many places after the example's arguments. */
const after = (gap, value) => (values) => [...values, ...Array(gap).fill(undefined), value];
const gaps = Array.from({ length: LAST_PLACE }, (_, gap) => gap);

test("an argument too many is refused", async () => {
  expect(await namesThatAccept(() => [["with a surplus", after(LAST_PLACE, 1)]])).toEqual([]);
});

test("an unknown option is refused, wherever it is put", async () => {
  const unknown = { noSuchOption: 1 };
  const accepting = await namesThatAccept(({ options }) => [
    ...gaps.map((gap) => ["with options after its arguments", after(gap, unknown)]),
    ...(options ? [["among its options", (values) => withOptions(values, options, unknown)]] : []),
  ]);
  expect(accepting).toEqual([]);
});

test("an option with a value that means nothing is refused", async () => {
  const accepting = await namesThatAccept(({ options }) =>
    [...(options ? options.hints.keys() : [])].map((name) => [
      name,
      (values) => withOptions(values, options, { [name]: Symbol("meaningless") }),
    ]),
  );
  expect(accepting).toEqual([]);
});
