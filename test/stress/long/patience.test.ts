// A worker that is slow is not taken for dead. Patience is cut to a fraction of each job's longest chunk.
import { expect, onTestFinished, test } from "vitest";
import * as nd from "../../../src/index.js";
import { engine } from "../../../src/runtime/runtime.js";
import { useThreads } from "../../support/helpers.js";

async function useLittlePatience(milliseconds) {
  await useThreads(2);
  engine().kernels.setWaiting(true, milliseconds);
  onTestFinished(() => nd.shutdown());
}

test("a worker that alone has the long ops of a batch", async () => {
  await useLittlePatience(250);
  nd.scope(() => {
    const dotOf = (x) => new nd.Dot({ x, y: x });
    const [short, long] = [2 ** 16, 2 ** 24].map((length) => nd.ones([length], { dtype: "float16" }).slice("::2"));
    const ops = Array.from({ length: 512 }, (_, index) => dotOf(index < 480 ? short : long));
    nd.execute(ops, { mode: "parallel" });
    expect(ops.at(-1).finalResult).toBe(2 ** 23);
  });
});

test("a worker whose one chunk is a few times as long as the caller's", async () => {
  await useLittlePatience(20);
  nd.scope(() => {
    const [short, long] = [2 ** 26, 2 ** 29].map((length) => nd.ones([length], { dtype: "float16" }).slice("::2"));
    const ops = [short, long].map((x) => new nd.Dot({ x, y: x }));
    nd.execute(ops, { mode: "parallel" });
    expect(ops[1].finalResult).toBe(2 ** 28);
  });
});
