// Takes the user's files, and sends each to the view for what it holds.
(() => {
  const { page, training, words, arrays, model } = playground;
  const { byId, showCount, on } = page;
  /** Contents decide what a file is. A name decides only whose complaint is shown when nothing can read it. */
  const ARRAY_NAME = /\.(npy|npz|safetensors|nd4j|bin|zip)(\.gz)?$/i;
  const VECTORS_NAME = /\.(vec|w2v)(\.gz)?$/i;
  const MOST_WORDS = 200_000;

  /** Lines of integer ids can be read as vectors too, but they are a corpus. */
  async function holdsVectors(file) {
    const start = await nd.embeddings.loadVectors(file, { limit: 10 }).catch(() => undefined);
    const hasFractions = start?.matrix.toTypedArray().some((value) => !Number.isInteger(value));
    start?.dispose();
    return hasFractions || VECTORS_NAME.test(file.name);
  }

  async function openVectors(file) {
    const vectors = await nd.embeddings.loadVectors(file, { limit: MOST_WORDS });
    if (vectors.size === 0) throw new Error(`${file.name} holds no vectors.`);
    const warnings = [...vectors.report.warnings];
    if (vectors.size === MOST_WORDS) warnings.push("the page reads no more words than these");
    await training.stop();
    page.showView("words");
    words.show(vectors, { source: file.name, warnings });
  }

  function openText(files) {
    page.showView("words");
    return training.start({ files, name: files.length === 1 ? files[0].name : showCount(files.length, "file") });
  }

  async function open(files) {
    if (files.length === 0) return;
    const onnx = files.find(({ name }) => /\.onnx$/i.test(name));
    if (onnx)
      return model.open(
        onnx,
        files.filter((file) => file !== onnx),
      );
    if (files.length > 1) {
      const stray = files.find(({ name }) => ARRAY_NAME.test(name) || VECTORS_NAME.test(name));
      if (stray) throw new Error(`Open ${stray.name} by itself: only texts, or a model and its files, go together.`);
      return openText(files);
    }
    const [file] = files;
    if (await holdsVectors(file)) return openVectors(file);
    const loaded = await nd.loadAll(file).catch((error) => {
      if (ARRAY_NAME.test(file.name)) throw error;
    });
    if (!loaded) return openText(files);
    await arrays.show(file, loaded);
    page.showView("arrays");
  }

  const chooser = byId("files");
  on(byId("choose"), "click", () => chooser.showPicker());
  on(chooser, "change", () => {
    const files = [...chooser.files];
    // Otherwise choosing the same file again would be no change.
    chooser.value = "";
    return open(files);
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, ({ dataTransfer }) => {
      document.body.classList.toggle("dropping", type === "dragover" && dataTransfer.types.includes("Files"));
    });
  }
  addEventListener("dragover", (event) => event.preventDefault());
  on(window, "drop", ({ dataTransfer: { files } }) => open([...files]));

  if (!globalThis.nd) return page.showProblem("ndwasm has not been built: run “npm ci”, and load this page again.");
  byId("runtime").textContent = crossOriginIsolated
    ? `Running in WebAssembly with SIMD, on up to ${showCount(nd.info().threads, "thread")}.`
    : "Running in WebAssembly with SIMD, on one thread. For all of them, serve this page with “npm run playground”.";
})();
