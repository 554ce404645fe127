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

export function loop(top, bottom, blended) {
  for (let at = 0; at < HEIGHT * WIDTH * 4; at += 4) {
    const alpha = top[at + 3] * (1 / 255);
    const red = bottom[at];
    const green = bottom[at + 1];
    const blue = bottom[at + 2];
    const opacity = bottom[at + 3];
    blended[at] = red + (top[at] - red) * alpha + 0.5;
    blended[at + 1] = green + (top[at + 1] - green) * alpha + 0.5;
    blended[at + 2] = blue + (top[at + 2] - blue) * alpha + 0.5;
    blended[at + 3] = opacity + (top[at + 3] - opacity) * alpha + 0.5;
  }
}
