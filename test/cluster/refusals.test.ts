// A Redis server that answers, but that a queue cannot use.
import { expect, test } from "vitest";
import { startWorker } from "../../src/cluster/index.js";
import { ndError } from "../support/helpers.js";
import { startRedis } from "../support/redis.js";
import { addWorkers, digestOnQueue } from "./support.js";

test("a worker says once that Redis refuses its commands, and works when it no longer does", async (context) => {
  const redis = await startRedis(context);
  const warnings = [];
  await redis.client.acl("SETUSER", "default", "-@scripting");
  await addWorkers(redis, 1, { onWarning: (line) => warnings.push(line) });
  await expect.poll(() => warnings).not.toEqual([]);
  await redis.client.acl("SETUSER", "default", "+@all");
  await digestOnQueue(redis, { epochs: 1, rounds: 1 });
  expect(warnings).toEqual([expect.stringMatching(/refuses the worker's commands: NOPERM/)]);
});

test("a URL with an option that BullMQ refuses is an error that leaves no connection open", async (context) => {
  const redis = await startRedis(context);
  const url = `${redis.url}?keyPrefix=mine`;
  const refusal = ndError("argument", /URL cannot be used.*prefix/);
  await expect(digestOnQueue({ url })).rejects.toThrow(refusal);
  await expect(startWorker({ queue: url })).rejects.toThrow(refusal);
  await expect.poll(() => redis.client.info("clients")).toMatch(/connected_clients:1\s/);
});
