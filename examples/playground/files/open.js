// Sends each of the user's files to the view for what it holds.
playground.openFiles = (() => {
  const { messages, loading, views, identify, encoding, openText } = playground;
  const { training, vectorFile, arrays, model, modelLoader } = playground;
  const { Problem, Question, faultOf } = messages;

  /** Gives what `nd.loadAll` does. */
  function loadArrays(file, signal) {
    return loading.ifStillWanted(signal, nd.loadAll(file)).catch((error) => {
      if (!["format", "unsupported", "io"].includes(error.code)) throw error;
      const advice = "Download it again, or save it again with numpy.savez.";
      throw new Problem(`${file.name} is an array file, but is damaged or of an unusual kind. ${advice}`, {
        detail: faultOf(error),
      });
    });
  }

  async function openArrays(file, signal) {
    const loaded = await loadArrays(file, signal);
    const names = new Set([...loaded.keys(), ...loaded.skipped.keys()]);
    const isTrainedModel = names.has("ndwasm_model");
    const holdsVectors = isTrainedModel || names.has("syn0.bin") || (names.has("keys") && names.has("vectors"));
    if (!holdsVectors) return arrays.show(file, loaded);
    loaded.dispose();
    await vectorFile.open(file, signal, { isTrainedModel, otherwise: () => showArrays(file) });
  }

  const showArrays = (file) =>
    loading.run(`Reading ${file.name}…`, async (signal) => arrays.show(file, await loadArrays(file, signal)));

  /** The page cannot look inside a zip, so it lets the library's readers try in turn. */
  async function openZip(file, signal) {
    if (await vectorFile.isReadable(file)) return vectorFile.open(file, signal);
    const loaded = await loadArrays(file, signal).catch(() => undefined);
    signal.throwIfAborted();
    if (loaded) return arrays.show(file, loaded);
    const choices = [["Train on the text inside", () => training.load({ files: [file], name: file.name })]];
    throw new Question(`${file.name} is a zip with no arrays in it. Unpack it, and drop what is inside.`, {
      choices,
    });
  }

  async function feedModel(files, signal) {
    const loaded = [];
    try {
      for (const file of files) loaded.push({ name: file.name, arrays: await loadArrays(file, signal) });
      model.feed(loaded, files.length === 1 ? [["Open it under “Arrays”", () => showArrays(files[0])]] : []);
    } finally {
      for (const one of loaded) one.arrays.dispose();
    }
  }

  async function open(files, signal) {
    const identities = await Promise.all(files.map(identify));
    signal.throwIfAborted();
    const ofKind = (kind) => files.filter((_, index) => identities[index].kind === kind);

    const [onnx, secondOnnx] = ofKind("model");
    if (secondOnnx) throw new Problem(`${onnx.name} and ${secondOnnx.name} are both models. Drop one at a time.`);
    if (onnx) {
      await model.open(onnx, files, signal);
      return ofKind("arrays").length > 0 ? feedModel(ofKind("arrays"), signal) : model.run();
    }
    const refused = identities.findIndex(({ kind }) => kind === "refused");
    if (refused >= 0) throw new Problem(`${files[refused].name} ${identities[refused].reason}`);
    if (ofKind("arrays").length === files.length && model.isOpen() && views.isShown("model")) {
      return feedModel(files, signal);
    }
    const stray = files.find((_, index) => identities[index].kind !== "text");
    if (!stray) {
      const inUtf8 = (file, index) =>
        identities[index].encoding ? encoding.toUtf8(file, identities[index].encoding) : file;
      return openText.open(await Promise.all(files.map(inUtf8)), signal);
    }
    if (files.length > 1) throw openText.notTogether(stray);
    return { arrays: openArrays, vectors: vectorFile.open, zip: openZip }[identities[0].kind](stray, signal);
  }

  return function openFiles(files) {
    openText.offerKinds(undefined);
    return loading.run(`Reading ${openText.nameOf(files)}…`, (signal) =>
      open(modelLoader.withWaitingFiles(files), signal),
    );
  };
})();
