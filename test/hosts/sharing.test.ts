import { expect, test } from "vitest";
import { allowingWorkers, runOnHost, THREADED_HOSTS } from "./support.js";

test.for(THREADED_HOSTS)("attached workers share a stash and compute on %s", async (host, context) => {
  const program = async (nd, _, { inWorker }) => {
    const stash = nd.stash("shared");
    nd.scope(() => stash.put("input", nd.array([1, 2, 3, 4], { shape: [2, 2] })));
    const work = (nd, { ticket, key }) => {
      nd.attach(ticket);
      const stash = nd.stash("shared");
      nd.scope(() => {
        stash.put(key, stash.peek("input").transpose().astype("int8"));
        for (let round = 0; round < 300; round++) stash.put("contested", nd.full([round * 50 + 1], round));
        stash.put("large", nd.full([1 << 21], 5));
      });
      return nd.info().threads;
    };
    let threads = null;
    let torn = 0;
    const workers = Promise.all([0, 1].map((key) => inWorker(work, { ticket: nd.share(), key })));
    const finished = workers.then((counts) => {
      threads = counts;
    });
    while (!threads) {
      nd.scope(() => {
        const values = stash.get("contested")?.data;
        if (values?.some((value) => value * 50 + 1 !== values.length)) torn++;
      });
      await Promise.race([finished, new Promise((wake) => setTimeout(wake))]);
    }
    const found = nd.scope(() => [stash.get(0).toArray(), stash.get(1).order, stash.get("large").get(-1)]);
    stash.dispose();
    return { threads, torn, found, usedBytes: nd.memory().usedBytes };
  };
  const result = await runOnHost(context, host, program, null, allowingWorkers(host));
  const transposed = [
    [1, 3],
    [2, 4],
  ];
  expect(result).toEqual({ threads: [1, 1], torn: 0, found: [transposed, "f", 5], usedBytes: 0 });
});

test("without shared memory a stash works, and share names the headers that enable it", async (context) => {
  const result = await runOnHost(context, "file page", async (nd) => {
    const stash = nd.stash("local");
    const key = "k".repeat(1 << 20);
    stash.put(key, nd.full([1 << 20], 4));
    try {
      return nd.share();
    } catch ({ code, message }) {
      return { code, message, last: stash.get(key).get(-1), listed: stash.keys()[0] === key };
    }
  });
  expect(result).toEqual({
    code: "unsupported",
    message: expect.stringMatching(/Cross-Origin-Opener-Policy: same-origin.*Embedder-Policy: require-corp/),
    last: 4,
    listed: true,
  });
});
