// The simulation that runs three ways.
import { expect, test } from "vitest";
import { openPage, press, reusePage, see, textOf, textsOf, usedBytes } from "./driver.js";

test("the three ways follow the Gray–Scott equations to the same bits, and the compiled one is one loop", async (context) => {
  const page = await reusePage(context);
  const { side, rates, first, states, plan } = await page.evaluate(() => {
    const { nd, playground } = globalThis;
    const [side, rates] = [32, { du: 0.2, dv: 0.1, feed: 0.03, kill: 0.06 }];
    const first = playground.grayScott.firstState(side);
    const states = ["loop", "eager", "compiled"].map((name) => {
      const way = playground.startWays(first, side)[name];
      way.advance(51, rates);
      return [...way.read()];
    });
    const state = () => ({ u: nd.ones([256, 256]), v: nd.ones([256, 256]) });
    const plan = nd.compile(playground.grayScott.arrayStep).explain(state(), state(), rates);
    return { side, rates, first: { u: [...first.u], v: [...first.v] }, states, plan };
  });

  let { u, v } = first;
  const isInner = (at) => [at % side, Math.floor(at / side)].every((index) => index > 0 && index < side - 1);
  const laplacian = (a, at) => a[at - 1] + a[at + 1] + a[at - side] + a[at + side] - 4 * a[at];
  const moved = (a, change) => a.map((value, at) => (isInner(at) ? value + change(at) : value));
  for (let step = 0; step < 51; step++) {
    [u, v] = [
      moved(u, (at) => rates.du * laplacian(u, at) - u[at] * v[at] ** 2 + rates.feed * (1 - u[at])),
      moved(v, (at) => rates.dv * laplacian(v, at) + u[at] * v[at] ** 2 - (rates.feed + rates.kill) * v[at]),
    ];
  }
  expect(Math.max(...v.map((value, at) => Math.abs(value - states[0][at])))).toBeLessThan(1e-12);
  expect(states).toEqual([states[0], states[0], states[0]]);
  expect(plan).toMatch(/^\d+ ops in 1 kernel/);
});

test("the simulation shows times, threads and its code, and holds nothing once it is hidden", async (context) => {
  const page = await openPage(context, "served");
  const allThreads = await page.evaluate(() => globalThis.nd.info().threads);
  /** The frames that the page asks for while the browser draws two. */
  const framesRequested = () =>
    page.evaluate(async () => {
      const request = requestAnimationFrame;
      let count = 0;
      globalThis.requestAnimationFrame = (callback) => {
        count++;
        return request(callback);
      };
      await new Promise((resolve) => request(() => request(resolve)));
      globalThis.requestAnimationFrame = request;
      return count;
    });

  await press(page, "Simulation");
  await see(page, "#way-compiled .threads", `${allThreads} thread`);
  expect(await textsOf(page, "#ways .time")).toEqual(Array(3).fill(expect.stringMatching(/^\d+\.\d ms$/)));
  expect(await textOf(page, "#array-code")).toContain("function arrayStep(now, next");
  const pictures = await page.locator("#ways canvas").evaluateAll((all) => all.map((canvas) => canvas.toDataURL()));
  expect(new Set(pictures).size).toBe(1);
  const used = await usedBytes(page);
  expect(await framesRequested()).toBeGreaterThan(0);
  await press(page, "Pause");
  expect([await framesRequested(), await usedBytes(page)]).toEqual([0, used]);

  if (allThreads > 1) await page.getByLabel("Threads").selectOption("One");
  await page.getByLabel("Grid").selectOption("128²");
  expect(await textsOf(page, "#ways .threads")).toEqual(Array(3).fill("1 thread"));
  await press(page, "Play");
  await press(page, "Words");
  const threads = await page.evaluate(() => globalThis.nd.info().threads);
  expect([await framesRequested(), await usedBytes(page), threads]).toEqual([0, 0, allThreads]);
});
