import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { resize } from "../../src/nn/resize.js";
import { expectClose, ndError, scoped } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { drawing, expectSameOnAnyThreads, forSeeds, TOLERANCES } from "./support.js";

const COORDINATE_MODES = [
  "half_pixel",
  "half_pixel_symmetric",
  "pytorch_half_pixel",
  "align_corners",
  "asymmetric",
  "tf_crop_and_resize",
];
const ATTRIBUTES = {
  mode: "mode",
  axes: "axes",
  coordinateMode: "coordinate_transformation_mode",
  nearestMode: "nearest_mode",
  aspectPolicy: "keep_aspect_ratio_policy",
  cubicCoefficient: "cubic_coeff_a",
  excludeOutside: "exclude_outside",
  extrapolationValue: "extrapolation_value",
  antialias: "antialias",
};

/** Ratios are exact in binary, so that the reference's own rounding never moves a coordinate across a tie. */
function drawResize(draw) {
  const shape = Array.from({ length: draw.integer(1, 3) }, () => draw.pick([4, 8]));
  const axes = draw.maybe(() => [...shape.keys()].slice(draw.integer(0, shape.length - 1)).reverse());
  const each = (make) => (axes ?? shape).map(make);
  const mode = draw.pick(["nearest", "linear", "cubic"]);
  const coordinateMode = draw.pick(COORDINATE_MODES);
  const sizes = draw.maybe(() => each(() => draw.integer(4, 13)));
  const crops = coordinateMode === "tf_crop_and_resize";
  const options = {
    mode,
    axes,
    coordinateMode,
    sizes,
    scales: sizes ? undefined : each(() => draw.pick([0.5, 0.625, 1, 1.375, 2, 3])),
    roi: crops ? [...each(() => draw.pick([-0.25, 0, 0.25])), ...each(() => draw.pick([0.75, 1, 1.25]))] : undefined,
    nearestMode: draw.pick(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
    aspectPolicy: sizes && draw.pick(["stretch", "not_larger", "not_smaller"]),
    cubicCoefficient: draw.pick([-0.5, -0.75]),
    excludeOutside: mode !== "nearest" && draw.pick([false, true]),
    extrapolationValue: 0.5,
    antialias: mode !== "nearest" && draw.pick([false, true]),
  };
  // Where a length is not whole, the reference takes corners from it, and PyTorch and ONNX Runtime from the result's.
  if (crops || coordinateMode === "align_corners") {
    options.scales &&= options.scales.map((scale) => Math.ceil(4 * scale) / 4);
    options.aspectPolicy &&= "stretch";
  }
  return { x: draw.floats(shape, draw.dtype()), options };
}

test("every combination of modes agrees with ONNX's reference", (context) =>
  nd.scope(() => {
    const cases = Array.from({ length: 500 }, (_, seed) => drawResize(drawing(seed)));
    const questions = cases.map(({ x, options }) => ({
      ...options,
      x: x.toArray(),
      attributes: Object.fromEntries(Object.entries(ATTRIBUTES).map(([ours, theirs]) => [theirs, options[ours]])),
    }));
    const answers = JSON.parse(runPython(context, ["test/nn/resize.py"], JSON.stringify(questions)));
    cases.forEach(({ x, options }, at) => {
      const expected = nd.array(answers[at]);
      const y = resize(x, options);
      // The reference works out a cubic's weights in float32, whatever the dtype.
      const tolerance = Math.max(2 * TOLERANCES[x.dtype], options.mode === "cubic" ? 1e-5 : 0);
      const label = JSON.stringify(options);
      expect([y.dtype, y.shape], label).toEqual([x.dtype, expected.shape]);
      expect(() => expectClose(y.toTypedArray(), expected.toTypedArray(), tolerance), label).not.toThrow();
    });
  }));

test(
  "the nearest mode copies any dtype exactly, and the others round and saturate integers",
  scoped(() => {
    const large = 2n ** 62n + 1n;
    expect(resize(nd.array([large, 1n]), { scales: [2] }).toArray()).toEqual([large, large, 1n, 1n]);
    expect(resize(nd.array([true, false]), { sizes: [4] }).toArray()).toEqual([true, true, false, false]);
    const edge = nd.array([0, 0, 255, 255], { dtype: "uint8" });
    expect(resize(edge, { mode: "cubic", scales: [2] }).toArray()).toEqual([0, 0, 0, 58, 197, 255, 255, 255]);
  }),
);

test(
  "rounding never moves a place that falls exactly on an element",
  scoped(() => {
    const x = nd.array([...Array(49).keys()]);
    for (let size = 2; size < 60; size++) {
      const floors = resize(x, { sizes: [size], coordinateMode: "asymmetric", nearestMode: "floor" }).toArray();
      expect(floors).toEqual(floors.map((_, place) => Math.floor((place * 49) / size)));
      expect(resize(x, { sizes: [size], coordinateMode: "tf_crop_and_resize", roi: [0, 1] }).get(-1)).toBe(48);
    }
    expect(resize(nd.zeros([10]), { scales: [Math.fround(0.7)] }).shape).toEqual([7]);
  }),
);

test(
  "the coordinates of opset 11's tf_half_pixel_for_nn are not moved back by a half",
  scoped(() => {
    const options = { sizes: [2], coordinateMode: "tf_half_pixel_for_nn" };
    expect(resize(nd.array([0, 1, 2, 3]), options).toArray()).toEqual([1, 3]);
  }),
);

test(
  "corners stay where they are when a scale leaves a length that is not whole, and a scale that changes no extent may do nothing",
  scoped(() => {
    const x = nd.arange(7, { dtype: "float32" });
    expect(resize(x, { mode: "linear", scales: [0.5], coordinateMode: "align_corners" }).toArray()).toEqual([0, 3, 6]);
    expect(resize(x, { mode: "linear", scales: [1.1], copiesSameShape: true }).toArray()).toEqual(x.toArray());
  }),
);

test("the nearest mode picks the right elements of any width, whether it stretches or shrinks", () =>
  forSeeds(100, (draw) => {
    const [shape, sizes] = [draw.list(3, 1, 24), draw.list(3, 1, 40)];
    const x = draw.bytes(shape, draw.pick(["uint8", "int16", "float32", "int64"]));
    const kept = sizes.map((size, axis) => draw.pick([size, size, shape[axis]]));
    const picks = kept.map((size, axis) =>
      Array.from({ length: size }, (_, at) => Math.floor((at * shape[axis]) / size)),
    );
    const expected = picks.reduce((array, indices, axis) => nd.take(array, indices, { axis }), x);
    const y = resize(x, { sizes: kept, coordinateMode: "asymmetric", nearestMode: "floor" });
    expect(nd.arrayEqual(y, expected)).toBe(true);
  }));

test("any number of threads gives the same bits", () =>
  expectSameOnAnyThreads((draw) => resize(draw.floats([7, 60, 70]), { mode: "linear", scales: [1, 2, 1.5] })));

test(
  "what makes no resize is refused",
  scoped(() => {
    const x = nd.zeros([2, 2]);
    expect(resize(x, { sizes: [0, 3] }).shape).toEqual([0, 3]);
    expect(() => resize(x, {})).toThrow(ndError("argument", /2 scales or 2 sizes/));
    expect(() => resize(x, { scales: [1, 0] })).toThrow(ndError("argument", /positive/));
    expect(() => resize(x, { scales: [1, 1], mode: "area" })).toThrow(ndError("argument", /"area"/));
    expect(() => resize(x, { scales: [2, 2], axes: [1, -1] })).toThrow(ndError("argument", /repeat/));
    expect(() => resize(x, { scales: [2, 2], coordinateMode: "tf_crop_and_resize" })).toThrow(
      ndError("argument", /roi/),
    );
    expect(() => resize(x, { scales: [1, 1e12] })).toThrow(ndError("out_of_memory"));
    expect(() => resize(nd.zeros([0]), { sizes: [2] })).toThrow(ndError("shape", /empty/));
  }),
);
