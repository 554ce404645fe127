// The installed package with and without the optional packages of a queue. test/cluster/ has the rest.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/helpers.js";
import { startRedis } from "../support/redis.js";
import { COMMAND, INSTALLED, runCommand, userSubfolder } from "./support.js";

test("without bullmq, a queue gets one line and all else works", async (context) => {
  const { url } = await startRedis(context);
  const folder = userSubfolder({ "corpus.txt": "a b c\n".repeat(9) });
  const ndwasm = (...words) => runCommand(COMMAND, words, folder);
  const train = ["train", "corpus.txt", "-o", "out.bin"];
  expect((await ndwasm(...train)).stdout).toContain("Wrote 3 vectors");
  for (const words of [train, ["worker"]]) {
    await expect(ndwasm(...words, "--queue", url)).rejects.toThrow(/\nerror: \w+: [^\n]*npm install bullmq ioredis\n$/);
  }
});

const PROGRAM = `(async ({ startWorker, trainOnQueue }, queue) => {
  const worker = await startWorker({ queue });
  const model = await trainOnQueue(Buffer.from("a b c\\n".repeat(9)), { queue, epochs: 1 });
  console.log(model.vectors.keys.join());
  await worker.close();
})`;

test("ndwasm/cluster trains by import and by require, and lets the process end", { tags: "slow" }, async (context) => {
  const { url } = await startRedis(context);
  const folder = temporaryFolder();
  const packages = join(folder, "node_modules");
  mkdirSync(packages);
  cpSync(INSTALLED, join(packages, "ndwasm"), { recursive: true });
  for (const name of ["bullmq", "ioredis"]) symlinkSync(resolve("node_modules", name), join(packages, name));
  for (const [flag, load] of [
    ["--input-type=module", 'await import("ndwasm/cluster")'],
    ["--no-experimental-require-module", 'require("ndwasm/cluster")'],
  ]) {
    const run = await runCommand(process.execPath, [flag, "--eval", `${PROGRAM}(${load}, "${url}")`], folder);
    expect(run).toMatchObject({ stdout: "a,b,c\n", stderr: "" });
  }
});
