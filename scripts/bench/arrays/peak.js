// The most float32 arithmetic that one core does in 128-bit vectors, with separate multiplies and adds.
// A product with relaxed SIMD fuses them, and so may exceed it.
import binaryen from "binaryen";

/** Seven chains of products and seven of sums hide every latency, and with their operand still fit the registers. */
const CHAINS = 7;
const UNROLLED = 8;
const TURNS = 20_000;

const eachChain = (text) => Array.from({ length: CHAINS }, (_, chain) => text(chain)).join("\n");
const step = eachChain(
  (chain) => `
    (local.set $product${chain} (f32x4.mul (local.get $product${chain}) (local.get $one)))
    (local.set $sum${chain} (f32x4.add (local.get $sum${chain}) (local.get $one)))`,
);

// Values come from memory and go back to it, so that the compiler can neither merge the chains nor drop them.
const module = binaryen.parseText(`
  (module
    (memory (export "memory") 1)
    (func (export "run") (param $turns i32) (local $one v128)
      ${eachChain((chain) => `(local $product${chain} v128) (local $sum${chain} v128)`)}
      (local.set $one (v128.load (i32.const 1024)))
      ${eachChain((chain) => `(local.set $product${chain} (v128.load (i32.const ${32 * chain})))`)}
      ${eachChain((chain) => `(local.set $sum${chain} (v128.load (i32.const ${32 * chain + 16})))`)}
      (loop $turn
        ${step.repeat(UNROLLED)}
        (br_if $turn (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
      ${eachChain((chain) => `(v128.store (i32.const ${2048 + 32 * chain}) (local.get $product${chain}))`)}
      ${eachChain((chain) => `(v128.store (i32.const ${2048 + 32 * chain + 16}) (local.get $sum${chain}))`)}))`);
const { memory, run } = new WebAssembly.Instance(new WebAssembly.Module(module.emitBinary())).exports;
new Float32Array(memory.buffer).fill(1);

/** As many multiplications as additions, with no load or store between them. */
export const PEAK = { call: () => run(TURNS), operations: TURNS * UNROLLED * CHAINS * 2 * 4 };
