// What the compiler makes of users' programs.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { TYPES } from "../../src/dtype.js";
import * as nd from "../../src/index.js";
import * as nn from "../../src/nn/index.js";
import * as ops from "../../src/ops/index.js";
import { runCommand, TSC, userSubfolder } from "./support.js";

const FLAGS =
  "--noEmit --strict --checkJs --skipLibCheck --target es2022 --module nodenext --lib es2023,dom --types node";
const IMPORTS = 'import * as nd from "ndwasm"; import * as nn from "ndwasm/nn";';
const PATIENCE_MS = 300_000;

/** Each error with the line that has it. `files` maps names to contents. */
async function errorsIn(files) {
  const folder = userSubfolder(files);
  mkdirSync(join(folder, "node_modules"), { recursive: true });
  symlinkSync(resolve("node_modules/@huggingface"), join(folder, "node_modules/@huggingface"));
  const words = [...FLAGS.split(" "), "--typeRoots", resolve("node_modules/@types"), ...Object.keys(files)];
  return runCommand(TSC, words, folder, PATIENCE_MS).then(
    () => [],
    ({ message }) => {
      const errors = [...message.matchAll(/^(\S+)\((\d+),\d+\): error (.*)/gm)];
      if (errors.length === 0) return [message];
      return errors.map(([, name, line, error]) => `${name}: ${files[name]?.split("\n")[line - 1].trim()} ${error}`);
    },
  );
}

test("the types are whole enough for everyday lines, with no casts", async () => {
  const files = ["everyday.ts", "unannotated.js"].map((name) => [
    name,
    readFileSync(`test/hosts/typed/${name}`, "utf8"),
  ]);
  expect(await errorsIn(Object.fromEntries(files))).toEqual([]);
});

test("the types are whole enough for the examples, with no casts", async () => {
  const names = readdirSync("examples").filter((name) => name.endsWith(".js"));
  const examples = names.map((name) => [name, readFileSync(join("examples", name), "utf8")]);
  expect(examples.filter(([, code]) => /@type \{.*\} \*\/ \(|@ts-/.test(code))).toEqual([]);
  const datasets = readFileSync("test/hosts/typed/datasets.d.ts", "utf8");
  expect(await errorsIn({ ...Object.fromEntries(examples), "datasets.d.ts": datasets })).toEqual([]);
});

const DTYPES = Object.keys(TYPES);
const SCALARS = ["2", "2.5", "2n", "true"];
const LISTS = ["[1, 2]", "[[true, false]]", "Int8Array.of(1, 2)", "[Float32Array.of(1, 2)]"];

/**
 * In these expressions a dtype's name is a matrix of that dtype, that name with `Row` a vector, and with
 * `Empty` a matrix of no rows, for which no loop need be generated.
 */
const OPERANDS = Object.fromEntries(
  DTYPES.flatMap((dtype) => [
    [dtype, `nd.eye(2).astype("${dtype}")`],
    [`${dtype}Empty`, `nd.zeros([0, 2], { dtype: "${dtype}" })`],
    [`${dtype}Row`, `nd.ones(2, { dtype: "${dtype}" })`],
  ]),
);

const pairsOf = (left, right) => left.flatMap((a) => right.map((b) => [a, b]));

/** The arrays in a result, each with the path to it. */
function arraysIn(result, path = "") {
  if (result instanceof nd.NDArray) return [[path, result]];
  return Object.entries(result instanceof Object ? result : {}).flatMap(([key, part]) =>
    arraysIn(part, Array.isArray(result) ? `${path}[${key}]` : `${path}.${key}`),
  );
}

/**
 * Runs each expression, and gives the errors of a program which says that the dtypes it got are among those of the
 * expression's type or, if `isExact`, the only ones. An expression that the library refuses says nothing.
 */
async function disagreementsIn(expressions, isExact) {
  const declare = (name) => `const ${name} = ${OPERANDS[name]};`;
  const claimsOf = (expression) => {
    // Fresh ones, since some functions write to their operands.
    const operands = [...new Set(expression.match(/\w+/g))].filter((word) => Object.hasOwn(OPERANDS, word));
    try {
      const result = new Function("nd", "nn", `${operands.map(declare).join("")} return ${expression}`)(nd, nn);
      return arraysIn(result).map(
        ([path, { dtype }]) =>
          `among(${expression}${path}.dtype)("${dtype}")${isExact ? ` satisfies "${dtype}"` : ""};`,
      );
    } catch (error) {
      if (error instanceof nd.NdError) return [];
      throw error;
    }
  };
  const claims = expressions.flatMap((expression) => nd.scope(() => claimsOf(expression)));
  expect(claims.length).toBeGreaterThan(expressions.length / 8);
  const program = [
    IMPORTS,
    "declare function among<Known extends string>(typed: Known): (found: Known) => Known;",
    ...Object.keys(OPERANDS).map(declare),
    // The compiler gives up on the flow of a very long body.
    ...claims.map((claim) => `() => { ${claim} };`),
  ];
  return errorsIn({ "claims.ts": program.join("\n") });
}

test(
  "the types are whole and exact for each rule of promotion, on every pair of dtypes",
  { tags: "slow" },
  async () => {
    const empties = DTYPES.map((dtype) => `${dtype}Empty`);
    const pairs = pairsOf(empties, [...empties, ...SCALARS, ...LISTS]).concat(pairsOf(SCALARS, empties));
    const ofOne = `abs square sqrt isnan round sum mean std max argmax any norm cumsum softmax median sort topk unique qr
    det trace ravel zerosLike array histogram nonzero`;
    const ofTwo = "add floorDivide power divide hypot less".split(" ");
    const expressions = [
      ...pairsOf(ofTwo, pairs).map(([name, [a, b]]) => `nd.${name}(${a}, ${b})`),
      ...pairsOf(DTYPES, DTYPES).flatMap(([a, b]) => [
        `nd.matmul(${a}, ${b})`,
        `nd.solve(${a}, ${b})`,
        `nd.where(bool, ${a}, ${b})`,
        `nd.clip(${a}, null, ${b})`,
        `nd.quantile(${a}, ${b}Row)`,
        `nd.sum(${a}, { dtype: "${b}" })`,
        `nd.exp(${a}, { out: ${b} })`,
      ]),
      ...pairsOf(ofOne.split(/\s+/), [...DTYPES, ...LISTS]).map(([name, a]) => `nd.${name}(${a})`),
      ...DTYPES.flatMap((a) => [
        `nd.concatenate([${a}, ${a}])`,
        `nd.einsum("ij,jk", ${a}, ${a})`,
        `nd.clip(${a}, 0, 1)`,
        `nd.topk(${a}, 1)`,
        `nd.quantile(${a}, 0.5)`,
        `nd.quantile(${a}, [0.5], { method: "lower" })`,
        `nd.unique(${a}, { returnCounts: true, returnIndex: true, returnInverse: true })`,
        `nd.histogram(${a}, { bins: Int8Array.of(0, 1), density: true })`,
        `nd.bincount([0, 1], { weights: ${a}Row })`,
        `nd.defaultRng(1).choice(${a})`,
        `nn.relu(${a})`,
        `nn.gelu(${a})`,
        `nn.layerNorm(${a}, [1, 2])`,
        `nn.crossEntropy(${a}, [0, 1])`,
        `${a}.T.slice(0).reshape(-1).copy()`,
      ]),
      ...["nd.arange(3)", "nd.arange(1, 3n)", "nd.full(1, true)", "nd.defaultRng(1).permutation(3)"],
    ];
    expect(await disagreementsIn(expressions, true)).toEqual([]);
  },
  PATIENCE_MS,
);

test(
  "the types are whole enough to hold the dtype that any function gives",
  { tags: "slow" },
  async () => {
    const few = ["bool", "int8", "uint8", "int16", "uint64", "float16", "float32"];
    // The number of axes, which no type tells, decides whether `gradient` gives an array or a list.
    const names = Object.keys(ops).filter((name) => name !== "gradient");
    const expressions = names.flatMap((name) => [
      ...DTYPES.flatMap((a) => [`nd.${name}(${a})`, `nd.${name}(${a}Row)`]),
      ...few.flatMap((a, place) => {
        const b = few[(place + 1) % few.length];
        return [`nd.${name}(${a}, ${b})`, `nd.${name}(${a}Row, ${b}Row)`, `nd.${name}([${a}, ${b}])`];
      }),
    ]);
    const clipped = pairsOf(few, pairsOf(few, few)).map(([a, [low, high]]) => `nd.clip(${a}, ${low}, ${high})`);
    expect(await disagreementsIn([...expressions, ...clipped], false)).toEqual([]);
  },
  PATIENCE_MS,
);
