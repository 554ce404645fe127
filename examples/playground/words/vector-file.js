// Opens a file of ready-made word vectors.
playground.vectorFile = (() => {
  const { format, messages, loading, views, training, lookups } = playground;
  const { showCount, showInteger } = format;
  const { Problem, faultOf } = messages;
  const MOST_WORDS = 200_000;

  /** Whether it starts as a table of vectors does, and not as a text whose lines end in a number. */
  async function isReadable(file) {
    const start = await nd.embeddings.loadVectors(file, { limit: 10 }).catch(() => undefined);
    const isTable = start?.dim > 2 && start.matrix.toTypedArray().some((value) => !Number.isInteger(value));
    start?.dispose();
    return isTable;
  }

  async function loadTrainedModel(file) {
    const model = await nd.embeddings.loadModel(file);
    try {
      const { keys, matrix } = model.settings.model === "dbow" ? model.documents : model.vectors;
      return nd.embeddings.WordVectors.from(keys, matrix);
    } finally {
      model.dispose();
    }
  }

  function notesOn({ size, report }) {
    return [
      report && size === MOST_WORDS && `The page reads only the first ${showInteger(MOST_WORDS)} words of a file.`,
      report?.duplicates > 0 && `Left out: ${showCount(report.duplicates, "row")} with a repeated word.`,
      report?.invalidRows > 0 && `Left out: ${showCount(report.invalidRows, "row")} with a word that is not UTF-8.`,
    ].filter(Boolean);
  }

  function faultIn({ size, matrix }) {
    if (size === 0) return "has no vectors in it";
    const extremes = nd.scope(() => [nd.min(matrix).item(), nd.max(matrix).item()]);
    if (!extremes.every(Number.isFinite))
      return "has vectors with NaN or an infinity, as a failed training leaves them";
  }

  /** `otherwise` opens the file under “Arrays”, if it is an .npz that proves to be no table of vectors. */
  async function open(file, signal, { isTrainedModel, otherwise } = {}) {
    const reading = isTrainedModel
      ? loadTrainedModel(file)
      : nd.embeddings.loadVectors(file, { limit: MOST_WORDS, skipInvalid: true });
    const vectors = await loading.ifStillWanted(signal, reading).catch((error) => {
      if (!["format", "unsupported", "argument", "io"].includes(error.code)) throw error;
      if (otherwise) return undefined;
      const advice = "It may be cut short or damaged. Correct it or download it again, and drop that.";
      throw new Problem(`${file.name} could not be read as word vectors. ${advice}`, { detail: faultOf(error) });
    });
    if (!vectors) return otherwise();
    const fault = faultIn(vectors);
    if (fault) {
      vectors.dispose();
      throw new Problem(`${file.name} ${fault}. Drop another file, or a text to train on.`);
    }
    training.clear();
    views.show("words");
    const notes = notesOn(vectors);
    const ifMissing = `It is not among the ${showCount(vectors.size, "word")} read from ${file.name}. Try another word, or click one on the map.`;
    lookups.show(vectors, { source: file.name, notes, ifMissing });
  }

  return { isReadable, open };
})();
