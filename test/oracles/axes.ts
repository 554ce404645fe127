// Inputs for the rows of functions that work along axes.

/** Shapes that cross the kernels' blocks, parts and batches, in every arrangement of long and short axes. */
const LARGE_SHAPES = [[70001], [300, 301], [9000, 3], [3, 9000], [20, 1100], [700, 2, 3], [3, 5, 900], [40, 9, 70]];

/** None, one or several axes of a shape. */
export function someAxes(draw, shape) {
  if (shape.length === 0 || draw.chance(0.25)) return undefined;
  return draw.chance() ? draw.axis(shape) : [...shape.keys()].filter(() => draw.chance());
}

/** An array, which is now and then large, and one of its axes. */
export function alongAxis(draw, options = {}) {
  const a = draw.array({ minRank: 1, shape: draw.chance(0.1) ? draw.pick(LARGE_SHAPES) : undefined, ...options });
  return { a, axis: draw.axis(a.shape) };
}

export function overAxes(draw, options = {}) {
  const { a } = alongAxis(draw, { minRank: 0, ...options });
  return { a, axis: someAxes(draw, a.shape), keepDims: draw.chance() };
}
