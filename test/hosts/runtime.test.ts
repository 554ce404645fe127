import { expect, test } from "vitest";
import { allowingWorkers, HOSTS, PERMISSION, runOnHost, THREADED_HOSTS, userSubfolder } from "./support.js";

test.for(HOSTS)("arrays work at once on %s, and stay valid as memory grows", async (host, context) => {
  const result = await runOnHost(context, host, async (nd) => {
    const small = nd.array([1, 2, 3, 4, 5, 6], { shape: [2, 3], dtype: "float16" });
    const before = nd.memory().reservedBytes;
    const large = nd.full([1 << 22], 3, { dtype: "float32" });
    const copy = nd.array(large.data);
    const found = { small: small.transpose().astype("int32").toArray(), last: copy.get(-1) };
    const grew = nd.memory().reservedBytes > before;
    nd.shutdown();
    return { ...found, grew, gone: small.isDisposed, restarted: nd.zeros([2]).toArray() };
  });
  const small = [
    [1, 4],
    [2, 5],
    [3, 6],
  ];
  expect(result).toEqual({ small, last: 3, grew: true, gone: true, restarted: [0, 0] });
});

test.for(THREADED_HOSTS)("workers start, and a large job is right, on %s", async (host, context) => {
  const result = await runOnHost(context, host, async (nd, _, { startThreads }) => {
    await startThreads(3);
    const side = 1024;
    const source = nd.array(
      Int32Array.from({ length: side * side }, (_, index) => index),
      { shape: [side, side] },
    );
    const { data } = source.transpose().copy();
    const wrong = data.filter((value, index) => value !== (index % side) * side + Math.floor(index / side)).length;
    return { wrong, ...nd.info() };
  });
  expect(result).toMatchObject({ wrong: 0, threads: 3, workers: 2, sharedMemory: true });
});

test.for(THREADED_HOSTS)("a worker really takes part of a job on %s", async (host, context) => {
  const program = async (nd, _, { startThreads, inWorker }) => {
    await startThreads(2);
    // Workers take a job's chunks from its end, so a watcher that finds the end filled before the middle has seen one.
    const target = nd.zeros([1 << 22], { dtype: "int32" });
    const seen = nd.zeros([1], { dtype: "int32" }).data;
    const watcher = inWorker(
      (_, { elements, seen }) => {
        while (Atomics.load(elements, elements.length - 1) <= Atomics.load(elements, elements.length / 2));
        Atomics.store(seen, 0, 1);
        return "out of order";
      },
      { elements: target.data, seen },
    );
    for (let round = 1; !Atomics.load(seen, 0); round++) {
      nd.copyTo(target, round);
      await new Promise((wake) => setTimeout(wake));
    }
    return watcher;
  };
  expect(await runOnHost(context, host, program, null, allowingWorkers(host))).toBe("out of order");
});

test("a page that is not isolated works on one thread, and says why", async (context) => {
  const result = await runOnHost(context, "file page", async (nd, _, { startThreads }) => {
    await startThreads(4);
    return nd.info();
  });
  expect(result).toMatchObject({ threads: 1, workers: 0, sharedMemory: false });
  expect(result.threadsReason).toMatch(/Cross-Origin-Opener-Policy.*Cross-Origin-Embedder-Policy/);
});

test("where Node's permissions forbid workers, jobs run on one thread and info says why", async (context) => {
  const program = async (nd, _, { startThreads }) => {
    await startThreads(2);
    return { last: nd.full([1 << 20], 3).get(-1), ...nd.info() };
  };
  const result = await runOnHost(context, "node", program, null, {
    flags: [PERMISSION, "--allow-fs-read=*", "--no-warnings"],
  });
  expect(result).toMatchObject({ last: 3, threads: 1, threadsReason: expect.stringMatching(/worker could not run/) });
});

test("an engine without SIMD can import the package, and is told what it lacks at first use", async (context) => {
  context.skip(process.arch !== "x64", "SIMD can be turned off only on x64");
  const program = async (nd) => {
    try {
      return nd.zeros([1]);
    } catch (error) {
      return { code: error.code, message: error.message };
    }
  };
  const result = await runOnHost(context, "node", program, null, { flags: ["--no-enable-sse4-1"] });
  expect(result).toEqual({ code: "unsupported", message: expect.stringMatching(/needs WebAssembly with SIMD/) });
});

test("Deno needs only write permission to save a new file, and only read permission to load and train", async (context) => {
  const folder = userSubfolder({ "corpus.txt": "a b c\n".repeat(100) });
  const save = async (nd, folder) => {
    await nd.save(`${folder}/a.npy`, nd.full([2], 2));
    return nd.save(`${folder}/a.npy`, nd.full([2], 3)).catch(({ message }) => message);
  };
  const replacing = await runOnHost(context, "deno", save, folder, { flags: [`--allow-write=${folder}`] });
  expect(replacing).toMatch(/^cannot write .*--allow-read/);
  const load = async (nd, folder) => {
    const { vectors } = await nd.embeddings.train(`${folder}/corpus.txt`, { dim: 4 });
    return [(await nd.load(`${folder}/a.npy`)).toArray(), vectors.size];
  };
  expect(await runOnHost(context, "deno", load, folder, { flags: [`--allow-read=${folder}`] })).toEqual([[2, 2], 3]);
});

test.for(["node", "deno"])("%s exits by itself while its workers are still starting", async (host, context) => {
  const result = await runOnHost(context, host, async (nd) => {
    nd.configure({ threads: 3 });
    return nd.full([1 << 18], 2).get(-1);
  });
  expect(result).toBe(2);
});

test.for(["node", "deno"])("on %s workers arrive even if the program never yields", async (host, context) => {
  const workers = await runOnHost(context, host, async (nd) => {
    nd.configure({ threads: 2 });
    while (nd.info().workers === 0) nd.zeros([1 << 18]).dispose();
    return nd.info().workers;
  });
  expect(workers).toBe(1);
});

test("without shared memory, borrowed rows survive the growth that copying them causes", async (context) => {
  const found = await runOnHost(context, "file page", async (nd) => {
    const row = nd.full([1 << 20], 3);
    return nd.array([row.data, row.data]).slice(":", -1).toArray();
  });
  expect(found).toEqual([3, 3]);
});
