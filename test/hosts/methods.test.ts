// "ndwasm/methods" by each way in, and what an app has without it. Bundlers are in bundlers.test.ts, and Jest in
// package.test.ts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { DENO, INSTALLED, runCommand, runOnHost, TSC, userSubfolder } from "./support.js";

const declarations = readFileSync(join(INSTALLED, "dist/types/src/methods/index.d.ts"), "utf8");
const declared = [...new Set(declarations.match(/(?<=^ {4})\w+(?=[<(].*this: )/gm))].sort();

const CHAIN = "nd.array([[1, -2], [-3, 4]]).abs().add(1).sum({ axis: 0 }).toArray()";

/** What `program` gives on Node, where it has `nd` and can `require`. */
async function resultOf(program) {
  const folder = userSubfolder({
    "main.cjs": `console.log(JSON.stringify((${program})(require("ndwasm"), require)));`,
  });
  return JSON.parse((await runCommand(process.execPath, ["main.cjs"], folder)).stdout);
}

test("it adds just the methods that it declares, unenumerable, and replaces no member", async () => {
  const { added, replaced, enumerable, fields } = await resultOf((nd, load) => {
    const { prototype } = nd.NDArray;
    const before = Object.getOwnPropertyDescriptors(prototype);
    load("ndwasm/methods");
    const after = Object.getOwnPropertyDescriptors(prototype);
    return {
      added: Object.keys(after).filter((name) => !Object.hasOwn(before, name)),
      replaced: Object.keys(before).filter((name) =>
        ["get", "value"].some((key) => before[name][key] !== after[name][key]),
      ),
      enumerable: Object.keys(prototype),
      fields: Object.keys(nd.zeros([1])),
    };
  });
  expect(added.sort()).toEqual(declared);
  expect([...replaced, ...enumerable, ...fields.filter((name) => added.includes(name))]).toEqual([]);
  expect(added).toEqual(expect.arrayContaining(["abs", "add", "matmul", "svd", "var", "delete", "fft", "zerosLike"]));
  const others = ["zeros", "ones", "eye", "arange", "linspace", "concatenate", "stack", "einsum", "select", "fftfreq"];
  expect(others.filter((name) => added.includes(name))).toEqual([]);
});

test("each method gives what its function gives, or throws what it throws", async () => {
  const outcomes = await resultOf((nd, load) => {
    const before = Object.getOwnPropertyNames(nd.NDArray.prototype);
    load("ndwasm/methods");
    const names = Object.getOwnPropertyNames(nd.NDArray.prototype).filter((name) => !before.includes(name));
    const outcomeOf = (call) => {
      try {
        return JSON.stringify(call(nd.array([4, 1, 1, 3]).reshape(2, 2)));
      } catch (error) {
        return error.message;
      }
    };
    return names
      .filter((name) => !["emptyLike", "where", "compress", "extract"].includes(name))
      .flatMap((name) =>
        [[], [1], [[1, 0], { axis: 1 }]].map((values) => ({
          name,
          byMethod: outcomeOf((a) => a[name](...values)),
          byFunction: outcomeOf((a) => nd[name](a, ...values)),
        })),
      );
  });
  expect(outcomes.length).toBeGreaterThan(600);
  expect(outcomes.filter(({ byMethod, byFunction }) => byMethod !== byFunction)).toEqual([]);
});

test("a condition is an argument of the method, and chains compile and have gradients", async () => {
  const result = await resultOf((nd, load) => {
    load("ndwasm/methods");
    const a = nd.array([1, -2, 3]);
    const energy = (x) => x.square().sum();
    return [
      a.where(a.greater(0), 9).toArray(),
      a.compress([false, true, true]).toArray(),
      nd.compile(energy)(a).item(),
      nd.grad(energy)(a).toArray(),
    ];
  });
  expect(result).toEqual([[1, 9, 3], [-2, 3], 14, [2, -4, 6]]);
});

const BY_IMPORT = `import * as nd from "ndwasm";
  const before = typeof nd.zeros([1]).abs;
  await import("ndwasm/methods");
  console.log(before, ${CHAIN}.join());`;
const BY_REQUIRE = `const nd = require("ndwasm");
  const before = typeof nd.zeros([1]).abs;
  require("ndwasm/methods");
  console.log(before, ${CHAIN}.join());`;

test.for([
  ["Node, by import", process.execPath, ["main.js"]],
  ["Node, by require", process.execPath, ["main.cjs"]],
  ["Deno, by import", DENO, ["run", "--allow-read", "main.js"]],
  ["Deno, by require", DENO, ["run", "--allow-read", "main.cjs"]],
])("on %s, arrays have the methods only once they are loaded", async ([, command, words]) => {
  const folder = userSubfolder({ "main.js": BY_IMPORT, "main.cjs": BY_REQUIRE });
  expect(await runCommand(command, words, folder)).toEqual({ stdout: "undefined 6,8\n", stderr: "" });
});

test("the script has the methods in place", async (context) => {
  expect(await runOnHost(context, "file page", `(nd) => ${CHAIN}`)).toEqual([6, 8]);
});

test("the core script has none", () => {
  const code = readFileSync(join(INSTALLED, "dist/ndwasm.core.min.js"), "utf8");
  expect(runInNewContext(`${code}; typeof nd.NDArray.prototype.abs`, { TextDecoder, TextEncoder })).toBe("undefined");
});

const TYPED = `
  import * as nd from "ndwasm";
  import "ndwasm/methods";
  type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
  declare function same<A, B>(a: A, b: B, ...proof: Same<A, B> extends true ? [] : [never]): void;

  const a = nd.ones([2], { dtype: "int8" });
  const total: bigint = a.abs().sum().item();
  same(a.abs().add(1).sum({ axis: 0 }).dtype, "int64" as nd.NDArray<"int64">["dtype"]);
  same(a.sum({ dtype: "float32" }), nd.sum(a, { dtype: "float32" }));
  same(a.add(0.5).sqrt(), nd.sqrt(nd.add(a, 0.5)));
  same(a.var(), nd.var(a));
  same(a.svd().s, nd.svd(a).s);
  same(a.unique(), nd.unique(a));
  same(a.unique({ returnCounts: true }).counts, nd.unique(a, { returnCounts: true }).counts);
  same(a.where(a.less(0), 0), nd.where(nd.less(a, 0), a, 0));
  same(a.compress([true, false]), a);
  const plain: nd.NDArray = a;
  const known: nd.NDArray<"int8"> = plain;
  const mean: number = plain.mean().item();
  // @ts-expect-error
  same(a.sum(), a);
  // @ts-expect-error
  const other: nd.NDArray<"float32"> = a.abs();
  // @ts-expect-error
  a.sum({ axes: 0 });
  // @ts-expect-error
  a.concatenate();`;

const UNTYPED = `
  import * as nd from "ndwasm";
  // @ts-expect-error
  nd.ones([2]).abs();`;

test.for([
  ["carry the dtype, by import", TYPED, "app.mts", []],
  // The declarations themselves are checked once.
  ["carry the dtype, by require", TYPED, "app.cts", ["--skipLibCheck"]],
  ["are absent without the import", UNTYPED, "app.mts", ["--skipLibCheck"]],
])("the types %s", async ([, program, name, more]) => {
  const flags = [..."--noEmit --strict --target es2022 --module node16 --lib es2022,dom".split(" "), ...more, name];
  expect((await runCommand(TSC, flags, userSubfolder({ [name]: program }))).stdout).toBe("");
});

test("each overload has its function's doc comment", () => {
  expect(declarations).toContain("/** `a - b`. Integers wrap. */\n    subtract<");
  expect(declarations.match(/(?<!\*\/\n)^ {4}\w+[<(].*this: .*/gm)).toBeNull();
});
