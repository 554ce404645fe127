import { test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { scoped } from "../../support/helpers.js";

const partsOf = (z) => (z.dtype.startsWith("complex") ? [nd.real(z), nd.imag(z)] : [z]);
/** Squared, so that there is a second derivative. */
const squaredParts = (z) => partsOf(z).map((part) => nd.square(part));

const OPTIONS = [{}, { n: 3, norm: "ortho" }, { n: 4, axis: 0 }, { n: 9, norm: "forward" }, { n: 10 }, { n: 1 }];
const draw = (seed) => nd.defaultRng(seed).uniform([2, 4]);

test.each(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])(
  "%s of a real array",
  scoped((name) => {
    for (const options of OPTIONS) expectGradients((a) => squaredParts(nd[name](a, options)), [draw(1)]);
  }),
);

test.each(["fft", "ifft", "irfft", "hfft"])(
  "%s of a complex array",
  scoped((name) => {
    for (const options of OPTIONS) {
      expectGradients((re, im) => squaredParts(nd[name](nd.complex(re, im), options)), [draw(1), draw(2)]);
    }
  }),
);

test(
  "a round trip over two axes",
  scoped(() => {
    expectGradients((a) => nd.square(nd.irfft2(nd.fftshift(nd.rfft2(a, { s: [3, 5] })), { s: [2, 4] })), [draw(1)]);
  }),
);
