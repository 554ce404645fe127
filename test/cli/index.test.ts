// `index`, and the other commands on its file, run in this process.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { convertCommand } from "../../src/cli/convert.js";
import { indexCommand } from "../../src/cli/index-vectors.js";
import { inspectCommand } from "../../src/cli/inspect.js";
import { similarCommand } from "../../src/cli/similar.js";
import * as nd from "../../src/index.js";
import { released, releasedTable, scoreOf } from "../search/support.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { run as runWords } from "./support.js";

let folder = "";
const at = (name) => join(folder, name);

beforeEach(() => {
  folder = temporaryFolder();
  writeFileSync(at("words.txt"), "man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nprince 1 0.2 1\n");
  writeFileSync(
    at("matrix.npy"),
    nd.scope(() =>
      nd.encode(
        nd.array([
          [0, 0],
          [3, 4],
          [9, 9],
        ]),
      ),
    ),
  );
  writeFileSync(at("ids.txt"), "\ufeffa\r\nb\r\n2\r\n");
  writeFileSync(at("table.csv"), "name,x,y\na,0,0\nb,3,4\n");
  writeFileSync(at("lists.ndx"), released("index-lists-1.npz"));
});

/** Words with a dot are files in the folder. */
const run = (command, line) =>
  runWords(command, ...line.split(" ").map((word) => (word.includes(".") ? at(word) : word)));
const json = async (command, line) => JSON.parse((await run(command, `${line} --json`)).out);

test("word vectors are indexed, and similar answers from the index", async () => {
  expect(await json(indexCommand, "words.txt -o index.npz")).toMatchObject({ size: 5, dim: 3, metric: "cosine" });
  expect((await run(similarCommand, "index.npz king -k 2")).out).toBe("prince  0.9901\nman     0.7071\n");
  expect((await json(similarCommand, "index.npz king woman --negative man"))[0].key).toBe("queen");
  expect(await json(similarCommand, "index.npz king --prefix w --effort 2")).toEqual([{ key: "woman", score: 0 }]);
  await expect(run(similarCommand, "index.npz --text king")).rejects.toEqual(ndError("argument", /not for an index/));
  await expect(run(similarCommand, "words.txt king --effort 2")).rejects.toEqual(ndError("argument", /for an index/));
});

test("a matrix gets its rows' numbers or the keys in a file, and can join an index", async () => {
  await run(indexCommand, "matrix.npy -o index.npz --metric euclidean");
  expect(await json(similarCommand, "index.npz 0 -k 1")).toEqual([{ key: "1", score: 5 }]);
  expect((await json(indexCommand, "matrix.npy --keys ids.txt --from index.npz -o index.npz")).size).toBe(5);
  expect(await json(similarCommand, "index.npz a -k 1")).toEqual([{ key: "0", score: 0 }]);
  await run(indexCommand, "table.csv -o table.npz --metric euclidean");
  expect(await json(similarCommand, "table.npz a")).toEqual([{ key: "b", score: 5 }]);
});

test("a table's column of ids is never taken for a dimension", async () => {
  writeFileSync(at("ids.csv"), "id,x,y\n17,0,0\n42,3,4\n");
  await expect(run(indexCommand, "ids.csv -o index.npz")).rejects.toThrow(ndError("argument", /"id".*--key-column/));
  await run(indexCommand, "ids.csv --key-column id -o index.npz --metric euclidean");
  expect(await json(similarCommand, "index.npz 17")).toEqual([{ key: "42", score: 5 }]);
  expect((await json(indexCommand, "ids.csv --columns id,x,y -o index.npz")).dim).toBe(3);
  expect((await json(indexCommand, "ids.csv --key-column id --columns y -o index.npz")).dim).toBe(1);
});

test.each([
  ["matrix.npy -o matrix.npy", /also an input/],
  ["words.txt --keys ids.txt -o index.npz", /3 keys need as many vectors, got 5/],
  ["matrix.npy --from lists.ndx -o index.npz", /give --keys/],
])("index %s is refused", async (line, message) => {
  await expect(run(indexCommand, line)).rejects.toThrow(message);
});

test("inspect describes an index, and convert gives its vectors back", async () => {
  expect((await run(inspectCommand, "lists.ndx")).out).toMatch(
    /index \(cosine, approximate\), 60 keys, 70 dimensions\n {2}"größe"/,
  );
  expect((await json(inspectCommand, "lists.ndx --member codes")).members[0].shape).toEqual([60, 96]);
  writeFileSync(at("exact.npz"), released("index-exact-1.npz"));
  expect((await json(inspectCommand, "exact.npz")).rows[2]).toEqual({ key: "zero", values: [0, 0, 0] });

  const { err } = await run(convertCommand, "lists.ndx vectors.npy");
  expect(err).toMatch(/length 1.*\n.*rounded/);
  using matrix = await nd.load(at("vectors.npy"));
  expect(scoreOf("cosine", matrix.toArray()[59], releasedTable(60, 70).get("56"))).toBeGreaterThan(0.9999);
});
