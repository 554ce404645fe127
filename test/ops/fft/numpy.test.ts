import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";

/** Complex results are compared by their parts. */
const PRELUDE = `
def join(a, b):
    return a if b is None else (a + 1j * b).astype(np.result_type(a.dtype, 1j))

def parts(z):
    z = z.astype(np.float32) if z.dtype == np.float16 else z
    return (z.real, z.imag) if z.dtype.kind == "c" else z

def run(name, a, b, *options):
    z = join(a, b)
    return getattr(np.fft, name)(z.astype(np.float32) if z.dtype == np.float16 else z, *options)
`;

const NORMS = [undefined, "backward", "ortho", "forward"];
/** Every kind of pass, the largest radix and the next prime, and real halves of each. */
const LENGTHS = [1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 16, 32, 49, 64, 77, 97, 101, 120, 194, 202, 256, 303, 1000, 1009];

const partsOf = (z) => (z.dtype.startsWith("complex") ? [nd.real(z), nd.imag(z)] : z);

/** A complex array in the layout of `a`, if that is a reversed or transposed one. */
function join(a, b) {
  if (b === undefined) return a;
  const z = nd.complex(a, b);
  if (a.strides[0] < 0) return nd.flip(nd.flip(z).copy());
  return a.strides[0] < a.strides.at(-1) ? z.transpose().copy().transpose() : z;
}

function signal(draw, name, minRank) {
  const isComplex = draw.chance(/^(rfft|ihfft)/.test(name) ? 0.05 : 0.6);
  const limits = { minRank, minExtent: draw.chance(0.9) ? 1 : 0, maxSize: 400, values: "moderate" };
  const a = draw.array({ ...limits, ...(isComplex && { dtypes: ["float64", "float32"] }) });
  return { a, b: isComplex ? draw.array({ shape: a.shape, dtype: a.dtype, values: "moderate" }) : undefined };
}

function row(name, options, inputs) {
  const call = `run("${name}", a, b, ${options})`;
  return {
    inputs,
    ours: ({ a, b, ...given }) => partsOf(nd[name](join(a, b), given)),
    numpy: `parts(${call})`,
    scale: `np.abs(${call}).max(initial=0)`,
    tolerance: 8,
    signedZeros: false,
    trials: 40,
  };
}

const alongOne = (name) =>
  row(name, "n, axis, norm", (draw) => {
    const { a, b } = signal(draw, name, 1);
    const n = draw.chance(0.7) && !a.shape.includes(0) ? draw.pick(LENGTHS) : undefined;
    return { a, b, n, axis: draw.axis(a.shape), norm: draw.pick(NORMS) };
  });

const overSeveral = (name) =>
  row(name, "s, axes, norm", (draw) => {
    const { a, b } = signal(draw, name, 2);
    const axes = Array.from({ length: draw.integer(1, 3) }, () => draw.axis(a.shape));
    const isRepeated = new Set(axes.map((axis) => (axis + a.shape.length) % a.shape.length)).size < axes.length;
    const hasLengths = !a.shape.includes(0) && (isRepeated || draw.chance());
    const s = hasLengths ? axes.map(() => draw.pick([-1, 1, 2, 5, 6, 9, 16])) : undefined;
    return { a, b, s, axes, norm: draw.pick(NORMS) };
  });

const byDefault = (name) => ({ ...row(name, "", (draw) => signal(draw, name, 1)), trials: 15 });

const frequencies = (name) => ({
  inputs: (draw) => ({ n: draw.pick(LENGTHS), d: draw.pick([1, 0.1, 1 / 44100, -2]) }),
  ours: ({ n, d }) => nd[name](n, { d }),
  numpy: `np.fft.${name}(n, d)`,
  trials: 25,
});

const shift = (name) => ({
  inputs(draw) {
    const a = draw.array({ minRank: 1 });
    return { a, axes: draw.pick([undefined, draw.axis(a.shape), [draw.axis(a.shape), draw.axis(a.shape)]]) };
  },
  ours: ({ a, axes }) => nd[name](a, { axes }),
  numpy: `np.fft.${name}(a, axes)`,
  trials: 25,
});

const rows = (names, rowOf, suffix = "") =>
  Object.fromEntries(names.split(" ").map((name) => [name + suffix, rowOf(name)]));
const SEVERAL = "fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn";

agreeWithNumpy(
  {
    ...rows("fft ifft rfft irfft hfft ihfft", alongOne),
    ...rows(SEVERAL, overSeveral),
    ...rows(SEVERAL, byDefault, " with no options"),
    ...rows("fftfreq rfftfreq", frequencies),
    ...rows("fftshift ifftshift", shift),
  },
  PRELUDE,
);
