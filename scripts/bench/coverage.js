// node scripts/bench/coverage.js: which of numpy-ts's functions ndwasm has, by NumPy's names. It needs dist/.
import * as np from "numpy-ts";
import * as nd from "../../dist/node/index.js";

const words = (text) => text.trim().split(/\s+/);
/** NumPy's `take_along_axis` is `takeAlongAxis` here. */
const folded = (name) => name.replaceAll("_", "").toLowerCase();
const functionsOf = (holder) =>
  Object.keys(holder).filter((name) => typeof holder[name] === "function" && /^[a-z]/.test(name));

/** What is left out on purpose, by the reason. */
const LEFT_OUT = {
  "another name for a function that is here": words(`
    absolute acos acosh amax amin around asin asinh atan atan2 atanh bitwise_invert bitwise_left_shift bitwise_right_shift
    concat conjugate cumulative_prod cumulative_sum degrees radians fabs fix in1d permute_dims pow remainder rint row_stack
    true_divide variance ranf sample random_sample random random_integers randint rand randn asarray asanyarray`),
  "one call of another function, with an option or a slice": words(`
    ascontiguousarray asfortranarray diagflat dsplit hsplit vsplit ediff1d extract fill fill_diagonal flatten fliplr flipud
    matrix_transpose matvec vecmat positive rollaxis unique_all unique_counts unique_inverse unique_values matrix_norm
    vector_norm multi_dot standard_normal standard_exponential standard_gamma standard_cauchy copyto put putmask place
    bindex iindex vindex float_power diag_indices diag_indices_from tril_indices_from triu_indices_from mask_indices
    array_equiv isneginf isposinf iscomplex isreal divmod histogram_bin_edges polymul`),
  "a property or method of an array or a generator": words(`
    ndim shape size tolist tobytes view seed get_state set_state get_bit_generator set_bit_generator`),
  "files and text, which load, save and toString cover": words(`
    frombuffer fromfile fromiter fromregex fromregexFile fromregexFileSync fromstring genfromtxt genfromtxtFile
    genfromtxtFileSync loadNpy loadNpySync loadNpz loadNpzFile loadNpzFileSync loadNpzSync loadSync loadtxt loadtxtSync
    parseNpy parseNpyData parseNpyHeader parseNpz parseNpzSync parseTxt saveNpy saveNpySync saveNpzFile saveNpzFileSync
    saveSync savetxt savetxtSync savez savez_compressed serializeNpy serializeNpz serializeNpzSync serializeTxt tofile
    array2string array_repr array_str base_repr binary_repr format_float_positional format_float_scientific`),
  "Python's types, memory and global settings": words(`
    asarray_chkfinite byteswap can_cast common_type configureWasm einsum_path get_printoptions geterr iscomplexobj isdtype
    isfortran isnat isrealobj isscalar issubdtype iterable may_share_memory min_scalar_type mintypecode printoptions
    promote_types require result_type set_printoptions seterr shares_memory typename wasmFreeBytes broadcast_shapes`),
  "a callback for each element or line, which a loop does as well": words(
    "apply_along_axis apply_over_axes fromfunction",
  ),
};

const methodsOf = (object) => Object.getOwnPropertyNames(Object.getPrototypeOf(object));
const arrayMethods = words("astype copy item reshape transpose").filter((name) => name in nd.NDArray.prototype);
// A graph has a method for each array function, and none for files, threads or training.
const graph = new nd.Graph();
const arrayFunctions = functionsOf(nd).filter((name) => name in graph);
const ours = new Set([...functionsOf(nd), ...arrayMethods].map(folded));
const draws = new Set([...methodsOf(nd.defaultRng(0)), "defaultRng"].map(folded));

const tally = new Map();
const seen = new Set();
for (const holder of [np, np.linalg, np.fft, np.random]) {
  for (const name of functionsOf(holder)) {
    const isRandom = holder === np.random;
    const key = `${isRandom ? "random." : ""}${folded(name)}`;
    if (seen.has(key)) continue;
    seen.add(key);
    const reason = Object.keys(LEFT_OUT).find((each) => LEFT_OUT[each].includes(name));
    const kind = (isRandom ? draws : ours).has(folded(name)) ? "here by the same name" : (reason ?? "missing");
    tally.set(kind, [...(tally.get(kind) ?? []), isRandom ? `random.${name}` : name]);
  }
}

console.log(
  `ndwasm has ${arrayFunctions.length} array functions, of which numpy-ts lacks ${arrayFunctions.filter((name) => !seen.has(folded(name))).length}.`,
);
console.log(`numpy-ts ${np.__version__} has ${seen.size} functions:`);
for (const [kind, names] of tally) console.log(`${String(names.length).padStart(5)} ${kind}`);
console.log(`\nMissing: ${tally.get("missing")?.join(", ")}`);
