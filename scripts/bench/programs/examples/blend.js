// One RGBA image laid over another by its own alpha: bytes to floats to bytes.
import * as nd from "../../../../dist/node/index.js";

const HEIGHT = 720;
const WIDTH = 1280;

export const isComputeBound = false;
export const inputs = (draw) => [0, 1].map(() => draw(Uint8Array, [HEIGHT, WIDTH, 4], 0, 256));

export function ndwasm(top, bottom) {
  const over = top.astype("float32");
  const under = bottom.astype("float32");
  const alpha = nd.multiply(over.slice("...", "3:"), 1 / 255);
  const mixed = nd.add(under, nd.multiply(nd.subtract(over, under), alpha));
  return nd.add(mixed, 0.5).astype("uint8");
}

export function jax(top, bottom) {
  const over = top.astype("float32");
  const under = bottom.astype("float32");
  const alpha = over.ref.slice([], [], [3]).mul(1 / 255);
  const mixed = under.ref.add(over.sub(under).mul(alpha));
  return mixed.add(0.5).astype("int32");
}

export const loopResults = () => [new Uint8Array(HEIGHT * WIDTH * 4)];

/** The first and third bytes of a pixel. */
const EVEN = 0x00ff00ff;
const HALVES = 0x00800080;

// It blends two channels in each integer. With t = x + 128, (t + (t >> 8)) >> 8 is x / 255, rounded.
export function loop(top, bottom, blended) {
  const [overs, unders, pixels] = [top, bottom, blended].map(({ buffer }) => new Int32Array(buffer));
  for (let at = 0; at < HEIGHT * WIDTH; at++) {
    const over = overs[at];
    const under = unders[at];
    const alpha = over >>> 24;
    const even = (Math.imul(over & EVEN, alpha) + Math.imul(under & EVEN, 255 - alpha) + HALVES) | 0;
    const odd = (Math.imul((over >> 8) & EVEN, alpha) + Math.imul((under >> 8) & EVEN, 255 - alpha) + HALVES) | 0;
    pixels[at] = (((even + ((even >> 8) & EVEN)) >> 8) & EVEN) | ((odd + ((odd >> 8) & EVEN)) & ~EVEN);
  }
}
