// Each row of the table of samples either takes complex numbers, and is listed here, or refuses them.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectClose, LAYOUTS, ndError, scoped } from "../../support/helpers.js";
import { functionOf, inputsOf, isFloat, leavesOf, SAMPLES } from "../../support/samples.js";
import { COMPLEX_DTYPES } from "./draws.js";

const words = (text) => text.trim().split(/\s+/);

/** Functions that treat the two parts alike, so that the real function is their oracle. */
const LINEAR =
  words(`negative add subtract sum mean cumsum diff trace flip ravel transpose diag squeeze swapaxes moveaxis
  split arraySplit expandDims tile repeat roll concatenate stack vstack hstack reshape slice broadcastTo pad take
  takeAlongAxis scatterAdd putAlongAxis booleanMask compress zerosLike onesLike fullLike meshgrid array copyTo shuffle
  slidingWindowView atleast1d atleast2d atleast3d rot90 diagonal unstack broadcastArrays columnStack dstack block append
  insert delete select tril triu fftshift ifftshift`);

/** These are compared with NumPy elsewhere, or have no values to compare. */
const OTHERS =
  words(`real imag conj angle abs square reciprocal sqrt exp log multiply divide power equal notEqual isnan isinf
  isfinite isclose allclose arrayEqual where prod norm matmul dot einsum tensordot outer inner vdot vecdot kron
  cross matrixPower convolve correlate nonzero flatnonzero argwhere trimZeros emptyLike fft ifft irfft hfft fft2 ifft2 irfft2
  fftn ifftn irfftn eig eigvals`);

const VARIANT = { side: 6, dtype: "float64", layout: "c" };
const nameOf = (row) => row.split(",")[0];
const takesComplex = (row) => [...LINEAR, ...OTHERS].includes(nameOf(row)) && row !== "matrixPower, of the inverse";
const asArray = (leaf) => (leaf instanceof nd.NDArray ? leaf : nd.array(leaf));
const described = (array) => ({ dtype: array.dtype, shape: array.shape, values: array.toTypedArray() });

/** The inputs of a row, with imaginary parts added to those at `places`. */
function complexInputs(sample, places, dtype = "complex128") {
  const random = nd.defaultRng(2);
  return inputsOf(sample, VARIANT).map((input, place) =>
    places(input, place) ? LAYOUTS.strided(nd.complex(input, random.uniform(input.shape)).astype(dtype)) : input,
  );
}

function resultsOf(sample, inputs, transform = (call) => call, dtype = "float64") {
  const result = transform(functionOf(sample, { ...VARIANT, dtype }))(...inputs);
  return sample.writes ? inputs.slice(0, 1) : leavesOf(result).map(asArray);
}

// The generator only shuffles and chooses among the elements of an array.
const ROWS = Object.keys(SAMPLES).filter((row) => SAMPLES[row].inputs.length > 0 && row !== "defaultRng");
const hasFloats = (row) => nd.scope(() => inputsOf(SAMPLES[row], VARIANT).some(isFloat));
const TAKERS = ROWS.filter((row) => takesComplex(row) && hasFloats(row));

test("each listed function has a row", () => {
  expect([...LINEAR, ...OTHERS].filter((name) => !TAKERS.map(nameOf).includes(name))).toEqual([]);
});

test.each(ROWS.filter((row) => !takesComplex(row)))(
  "%s refuses a complex array in each place",
  scoped((row) => {
    const sample = SAMPLES[row];
    for (const dtype of COMPLEX_DTYPES) {
      for (const chosen of [...sample.inputs.keys(), "all"]) {
        const inputs = complexInputs(sample, (_, place) => chosen === "all" || place === chosen, dtype);
        expect(() => resultsOf(sample, inputs), `${dtype} at ${chosen}`).toThrow(ndError("dtype", /complex/));
      }
    }
  }),
);

test.each(TAKERS.filter((row) => LINEAR.includes(nameOf(row))))(
  "%s does to each part what it does to a real array",
  scoped((row) => {
    const sample = SAMPLES[row];
    const ofParts = (part, change = (each) => each) =>
      resultsOf(
        sample,
        complexInputs(sample, isFloat).map((input) =>
          input.dtype === "complex128" ? change(part(input).copy()) : input,
        ),
      );
    const results = resultsOf(sample, complexInputs(sample, isFloat));
    // A row may add a real constant, which the imaginary parts do not get.
    const [re, im, constant] = [ofParts(nd.real), ofParts(nd.imag), ofParts(nd.imag, (each) => nd.zerosLike(each))];
    results.forEach((result, place) => {
      const expected = nd.complex(re[place], nd.subtract(im[place], constant[place]));
      expect([result.dtype, result.shape]).toEqual(["complex128", expected.shape]);
      expectClose(result.toTypedArray(), expected.toTypedArray(), 1e-12);
    });
  }),
);

test.each(TAKERS)(
  "%s gives the eager bits when compiled and in a graph",
  scoped((row) => {
    const sample = SAMPLES[row];
    for (const dtype of COMPLEX_DTYPES) {
      const inputs = () => complexInputs(sample, isFloat, dtype);
      const expected = resultsOf(sample, inputs()).map(described);
      for (const pass of ["cold", "warm"])
        expect(resultsOf(sample, inputs(), nd.compile).map(described), pass).toEqual(expected);
      if (sample.eagerOnly || expected.length !== 1) continue;

      const [graph, arrays] = [new nd.Graph(), inputs()];
      const declared = arrays.map(({ dtype, shape }, place) => graph.input(`in${place}`, { dtype, shape }));
      const [value] = [sample.call(graph, ...declared, VARIANT)].flat();
      graph.output("result", value);
      const { result } = new nd.Session(graph).run(
        Object.fromEntries(arrays.map((array, place) => [`in${place}`, array])),
      );
      expect([value.dtype, described(result)]).toEqual([expected[0].dtype, expected[0]]);
    }
  }),
);

test.each(Object.keys(SAMPLES).filter((row) => SAMPLES[row].inputs.length === 0))(
  "%s, asked for a complex dtype, gives the real values or refuses",
  scoped((row) => {
    const sample = SAMPLES[row];
    let results: nd.NDArray[];
    try {
      results = resultsOf(sample, [], undefined, "complex128");
    } catch (error) {
      expect(error).toEqual(ndError("dtype", /complex128/));
      return;
    }
    const expected = resultsOf(sample, []).map((real, place) => real.astype(results[place].dtype));
    expect(results.map(described)).toEqual(expected.map(described));
  }),
);
