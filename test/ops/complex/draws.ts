// Seeded complex inputs for the comparisons with NumPy.
export const COMPLEX_DTYPES = ["complex128", "complex64"];
const PARTS = { complex128: "float64", complex64: "float32" };
const DECADES = { complex128: 308, complex64: 38 };

/** Ways to draw the two parts of an element. */
const VALUES = {
  moderate: (draw) => [draw.real(-10, 10), draw.real(-10, 10)],
  whole: (draw) => [draw.integer(-4, 4), draw.integer(-4, 4)],
  /** Zeros of both signs, infinities, NaN and the dtype's extremes. */
  edges: (draw, dtype) => [0, 1].map(() => draw.element(PARTS[dtype], draw.chance(0.7) ? "edges" : "moderate")),
  /** Of any size, and often so large or small that their squares are out of range. */
  wide(draw, dtype) {
    const most = DECADES[dtype];
    const decade = draw.pick([most - 1, most - 1, -most - 3, draw.real(-most, most - 1)]);
    return [0, 1].map(() => draw.real(-17, 17) * 10 ** (decade - draw.pick([0, 0, 1, 9])));
  },
  "on the axes": (draw) => {
    const parts = [draw.pick([2, -4]), draw.pick([0, -0])];
    return draw.chance() ? parts : parts.reverse();
  },
  "on the unit circle": (draw) => {
    const [radius, angle] = [1 + draw.real(-1, 1) * 10 ** -draw.integer(1, 17), draw.real(-4, 4)];
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  },
};

/** As `draw.array`. `values` is a key of `VALUES`, or such a function. */
export function complexArray(draw, { dtype = draw.pick(COMPLEX_DTYPES), values = "moderate", ...rest } = {}) {
  const element = () => {
    const [re, im] = (VALUES[values] ?? values)(draw, dtype);
    return { re, im, toString: () => `(${re}, ${im})` };
  };
  return draw.array({ ...rest, dtype, values: element });
}
