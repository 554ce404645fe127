// Runs before every test file that has the checked kernels: fails any test that strays, or keeps scratch.
import { afterAll, afterEach, beforeEach, expect } from "vitest";
import { Engine } from "../../src/runtime/engine.js";
import { engine, shutdown } from "../../src/runtime/runtime.js";

const damaged = [];

function inspect({ failure, kernels }) {
  const address = failure ? 0 : kernels.findDamage() >>> 0;
  if (address) damaged.push(address);
}

// A test that shuts the runtime down would take the evidence with it.
const { close } = Engine.prototype;
Engine.prototype.close = function () {
  inspect(this);
  close.call(this);
};
afterAll(() => {
  Engine.prototype.close = close;
});

let before = null;

beforeEach(() => {
  before = { engine: engine(), scratch: engine().kernels.scratchLevel() };
});

afterEach(() => {
  inspect(engine());
  // Damage is never forgotten, and would be blamed on every later test too.
  if (damaged.length > 0) shutdown();
  expect([...new Set(damaged.splice(0))], "addresses written outside an allocation").toEqual([]);
  if (engine() === before.engine) expect(engine().kernels.scratchLevel(), "scratch kept").toBe(before.scratch);
});
