import { expect } from "vitest";
import * as nd from "../../src/index.js";
import { costOf } from "../stress/cost.js";
import { ndError } from "../support/helpers.js";

/** Far above what a refusal takes, and far below what doing the work would. */
const MAX_SECONDS = 5;
const MAX_MEGABYTES = 250;

/** `call` must throw or reject with this error, and do so in little time and memory. It is called in a scope. */
export async function expectRefusal(call, code, message) {
  const attempt = async () => nd.scope(() => [call()])[0];
  let refusal = "it was accepted";
  const { seconds, megabytes } = await costOf(() =>
    attempt().catch((error) => {
      refusal = error;
    }),
  );
  expect(refusal, `${refusal.code} ${refusal}`).toEqual(ndError(code, message));
  expect(seconds, "seconds").toBeLessThan(MAX_SECONDS);
  expect(megabytes, "megabytes").toBeLessThan(MAX_MEGABYTES);
}
