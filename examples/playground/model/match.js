// Gives the arrays in the user's files to the inputs of a model.
playground.matchInputs = (() => {
  const { showNames, showType } = playground.format;
  /** What the library calls an array that has no name, such as that of an .npy file. */
  const NAMELESS = "arr_0";

  /** An array without a name goes by that of its file. */
  function offersOf({ name: file, arrays }) {
    const isNameless = arrays.size === 1 && arrays.has(NAMELESS);
    const stem = file.replace(/\.\w+(\.gz)?$/, "");
    return [...arrays].map(([name, array]) => ({ file, name: isNameless ? stem : name, isNameless, array }));
  }

  /** The input of that name. For a nameless array, also the only one that is left, or the only one that it fits. */
  function inputFor({ name, isNameless, array }, free) {
    const named = free.find((input) => input.name === name);
    if (named || !isNameless) return named;
    const candidates = free.length === 1 ? free : free.filter((input) => input.fits(array.shape));
    return candidates.length === 1 ? candidates[0] : undefined;
  }

  /** A copy in the input's dtype, since NumPy saves float64 unless it is told otherwise. Integers must stay exact. */
  function convert(array, { dtype }) {
    if (array.dtype.startsWith("complex")) return undefined;
    const converted = array.astype(dtype);
    if (dtype.startsWith("float") || nd.arrayEqual(converted, array)) return converted;
    converted.dispose();
  }

  /** Returns what is wrong, if anything is. */
  function give(input, { file, array }) {
    const converted = input.fits(array.shape) && convert(array, input);
    if (!converted) return `${file} has ${showType(array)} for the input ${input.description}, which does not fit.`;
    const conversion = converted.dtype === array.dtype ? "" : `, converted to ${converted.dtype}`;
    input.give(converted, `From ${file}: ${showType(array)}${conversion}`);
  }

  /** `files` are `{ name, arrays }`, and stay the caller's. Returns a sentence for each thing that is wrong. */
  return function matchInputs(inputs, files) {
    const hasOwnInput = (offer) => inputs.some(({ name }) => name === offer.name);
    const offers = files.flatMap(offersOf).sort((a, b) => hasOwnInput(b) - hasOwnInput(a));
    const [faults, unused] = [[], []];
    let free = inputs;
    for (const offer of offers) {
      const input = inputFor(offer, free);
      if (input) faults.push(give(input, offer));
      else unused.push(offer);
      free = free.filter((other) => other !== input);
    }
    // More arrays than the model needs are no fault, as with the labels that are saved beside the inputs.
    if (free.length === inputs.length || (unused.length > 0 && free.some(({ isGiven }) => !isGiven))) {
      const fileNames = new Intl.ListFormat("en").format(files.map(({ name }) => name));
      const [wanted, found] = [inputs, offers].map((list) => showNames(list.map(({ name }) => name)) || "nothing");
      faults.push(
        `The model takes ${wanted}, but the arrays in ${fileNames} are named ${found}. Save them under the model's names.`,
      );
    }
    return faults.filter(Boolean);
  };
})();
