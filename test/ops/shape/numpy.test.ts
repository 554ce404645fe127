import * as nd from "../../../src/index.js";
import { alongAxis, someAxes } from "../../oracles/axes.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";

/** A row for `nd[name](a, second, options)`. `more` draws the rest, given the array and one of its axes. */
function row(name, numpy, more = () => ({}), out = false) {
  return {
    inputs: (draw) => {
      const { a, axis } = alongAxis(draw, { shape: undefined });
      return { a, ...more(draw, a, axis) };
    },
    ours: ({ a, x, ...options }, extra) => {
      const all = { ...options, ...extra };
      return nd[name](a, ...(x === undefined ? [] : [x]), Object.keys(all).length > 0 ? all : undefined);
    },
    numpy,
    out,
  };
}

function indicesFor(draw, extent, shape = draw.shape({ maxRank: 2, maxSize: 40 })) {
  return draw.array({ shape, dtypes: ["int64", "int32", "int16"], values: [-extent, Math.max(extent - 1, 0)] });
}

function joining(name, numpy, varies) {
  return {
    inputs: (draw) => {
      const { a, axis } = alongAxis(draw, { shape: undefined });
      const other = () => draw.array({ shape: varies ? a.shape.with(axis, draw.integer(0, 4)) : a.shape });
      return { arrays: [a, other(), other()], axis: varies && draw.chance(0.2) ? null : axis };
    },
    ours: ({ arrays, axis }, extra) => nd[name](arrays, { ...(numpy.includes("axis") && { axis }), ...extra }),
    numpy,
    out: true,
  };
}

const inPlace =
  (name) =>
  ({ a, x, values, axis }) => {
    const target = a.copy({ order: a.order });
    nd[name](target, x, values, { axis });
    return target;
  };

agreeWithNumpy({
  concatenate: joining("concatenate", "np.concatenate(arrays, axis)", true),
  stack: joining("stack", "np.stack(arrays, axis)", false),
  vstack: joining("vstack", "np.vstack(arrays)", false),
  hstack: joining("hstack", "np.hstack(arrays)", false),
  split: row("split", "np.split(a, x, axis)", (draw, _, axis) => ({ x: draw.pick([2, 3, [1, -1], [5, 2, 99]]), axis })),
  arraySplit: row("arraySplit", "np.array_split(a, x, axis)", (draw, _, axis) => ({ x: draw.integer(1, 5), axis })),
  ravel: row("ravel", "np.ravel(a)"),
  squeeze: row("squeeze", "np.squeeze(a, axis)", (draw, _, axis) => ({ axis: draw.pick([axis, undefined]) })),
  expandDims: row("expandDims", "np.expand_dims(a, x)", (draw, _, axis) => ({ x: draw.pick([axis, [-1, 0]]) })),
  broadcastTo: row("broadcastTo", "np.broadcast_to(a, x)", (draw, a) => ({
    x: [2, ...a.shape.map((n) => (draw.chance(0.2) ? 3 : n))],
  })),
  flip: row("flip", "np.flip(a, axis)", (draw, a) => ({ axis: someAxes(draw, a.shape) })),
  "swapaxes and moveaxis": {
    inputs: (draw) => alongAxis(draw, { shape: undefined }),
    ours: ({ a, axis }) => [nd.swapaxes(a, axis, 0), nd.moveaxis(a, axis, -1)],
    numpy: "np.swapaxes(a, axis, 0), np.moveaxis(a, axis, -1)",
  },
  tile: row("tile", "np.tile(a, x)", (draw) => ({ x: draw.pick([0, 2, [2, 1], [1, 2, 1, 3, 1]]) }), true),
  roll: row(
    "roll",
    "np.roll(a, x, axis)",
    (draw, _, axis) => ({ x: draw.pick([0, -7, [1, 3]]), axis: draw.pick([axis, null, [0, -1]]) }),
    true,
  ),
  repeat: row(
    "repeat",
    "np.repeat(a, x, axis)",
    (draw, a, axis) =>
      draw.pick([
        { x: draw.integer(0, 3), axis: draw.pick([axis, null]) },
        { x: draw.array({ shape: [a.shape.at(axis)], dtype: "int32", values: [0, 3] }), axis },
      ]),
    true,
  ),
  pad: row(
    "pad",
    "np.pad(a, x, mode)",
    (draw, a) => ({
      x: draw.pick([1, [0, 2], a.shape.map(() => [draw.integer(0, 7), draw.integer(0, 7)])]),
      mode: draw.pick(["constant", "edge", "reflect", "symmetric", "wrap"]),
    }),
    true,
  ),
  "pad with values": row("pad", "np.pad(a, x, constant_values=constantValues)", () => ({
    x: [2, 1],
    constantValues: [7, 0],
  })),
  take: row("take", "np.take(a, x, axis)", (draw, a, axis) => ({ x: indicesFor(draw, a.shape.at(axis)), axis }), true),
  "take of all": row("take", "np.take(a, x)", (draw, a) => ({ x: indicesFor(draw, a.values.length) }), true),
  takeAlongAxis: row(
    "takeAlongAxis",
    "np.take_along_axis(a, x, axis)",
    (draw, a, axis) => ({
      x: indicesFor(
        draw,
        a.shape.at(axis),
        a.shape.map((n) => (draw.chance(0.2) ? 1 : n)).with(axis, draw.integer(1, 9)),
      ),
      axis,
    }),
    true,
  ),
  scatterAdd: {
    inputs: (draw) => {
      const { a, axis } = alongAxis(draw, { minExtent: 1, shape: undefined });
      const x = indicesFor(draw, a.shape.at(axis), [draw.integer(0, 20)]);
      return {
        a,
        x,
        axis,
        values: draw.array({ dtype: a.dtype, shape: draw.broadcastable(a.shape.with(axis, x.shape[0])) }),
      };
    },
    ours: inPlace("scatterAdd"),
    numpy:
      "np.add.at(a, (slice(None),) * (axis % a.ndim) + (x,), np.broadcast_to(values, a.take(x, axis).shape).copy()) or a",
  },
  putAlongAxis: {
    inputs: (draw) => {
      const { a, axis } = alongAxis(draw, { minExtent: 1, shape: undefined });
      const x = indicesFor(draw, a.shape.at(axis), a.shape.with(axis, draw.integer(1, 9)));
      return { a, x, axis, values: draw.array({ dtype: a.dtype, shape: x.shape }) };
    },
    ours: inPlace("putAlongAxis"),
    numpy: "np.put_along_axis(a, x, values, axis) or a",
  },
  nonzero: { ...row("nonzero", "np.nonzero(a)"), inputs: (draw) => ({ a: alongAxis(draw).a }) },
  flatnonzero: row("flatnonzero", "np.flatnonzero(a)"),
  "an array of no axes": {
    inputs: (draw) => ({ a: draw.array({ shape: [] }) }),
    ours: ({ a }) => [
      ...[nd.ravel(a), nd.squeeze(a), nd.expandDims(a, 0), nd.broadcastTo(a, [2]), nd.flip(a), nd.roll(a, 1)],
      ...[nd.stack([a, a]), nd.vstack([a, a]), nd.hstack([a, a]), nd.concatenate([a, a], { axis: null })],
      ...[
        nd.tile(a, 2),
        nd.repeat(a, 2),
        nd.take(a, [0, -1]),
        nd.booleanMask(a, true),
        nd.flatnonzero(a),
        nd.argwhere(a),
      ],
    ],
    numpy: `(np.ravel(a), np.squeeze(a), np.expand_dims(a, 0), np.broadcast_to(a, [2]), np.flip(a), np.roll(a, 1),
      np.stack([a, a]), np.vstack([a, a]), np.hstack([a, a]), np.concatenate([a, a], None),
      np.tile(a, 2), np.repeat(a, 2), np.take(a, [0, -1]), a[True], np.flatnonzero(a), np.argwhere(a))`,
    trials: 24,
  },
  argwhere: row("argwhere", "np.argwhere(a)"),
  booleanMask: row("booleanMask", "a[x]", (draw, a) => ({
    x: draw.array({ dtype: "bool", shape: a.shape.slice(0, draw.integer(0, 4)) }),
  })),
  compress: {
    ...row(
      "compress",
      "np.compress(x, a, axis)",
      (draw, a, axis) => ({ x: draw.array({ shape: [a.shape.at(axis)] }), axis }),
      true,
    ),
    ours: ({ a, x, axis }, extra) => nd.compress(x, a, { axis, ...extra }),
  },
});
