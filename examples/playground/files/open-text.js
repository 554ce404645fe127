// Opens files of text as a corpus, as word vectors or as a table, and asks where that is in doubt.
playground.openText = (() => {
  const { elements, format, messages, loading, bytes, encoding, guess, training, vectorFile, table } = playground;
  const { Problem, Question, on } = messages;
  const readAs = elements.byId("read-as");
  const LABELS = Object.fromEntries([...readAs.options].map(({ value, text }) => [value, text]));
  /** The file that “Read as” is about. */
  let offered;

  const nameOf = (files) => (files.length === 1 ? files[0].name : format.showCount(files.length, "file"));
  const reopen = (files, job) => loading.run(`Reading ${nameOf(files)}…`, job);

  /** Lets the user overrule the page's guess. With no file, it takes the offer away. */
  function offerKinds(file, kind = "") {
    offered = file;
    readAs.value = kind;
    elements.byId("read-as-label").hidden = !file;
    elements.byId("read-as-name").textContent = file?.name ?? "";
  }

  /** Asks for the encoding of the first file that is not UTF-8, and starts again with that one converted. */
  async function checkEncodings(files, kind, signal) {
    // The page may read only a small part of a file of vectors, and skips a word there that is not UTF-8.
    const limit = kind === "vectors" ? bytes.HEAD_BYTES : Infinity;
    for (const [index, file] of files.entries()) {
      const piece = await encoding.findInvalid(file, limit, signal);
      signal.throwIfAborted();
      if (!piece) continue;
      const openIn = (name) =>
        reopen(files, async (next) => openAs(kind, files.with(index, await encoding.toUtf8(file, name)), next));
      const choices = encoding.candidatesFor(piece).map(([label, name]) => [label, () => openIn(name)]);
      throw new Question(`${file.name} is not UTF-8 text. Which of these reads correctly?`, { choices });
    }
  }

  async function openAs(kind, files, signal) {
    signal.throwIfAborted();
    const [file] = files;
    if (files.length === 1) offerKinds(file, kind);
    await checkEncodings(files, kind, signal);
    if (kind === "vectors") return vectorFile.open(file, signal);
    if (kind === "table") return table.open(file, await guess(file), signal);
    return training.start({ files, name: nameOf(files) }, signal);
  }

  async function open(files, signal) {
    const guesses = await Promise.all(files.map(guess));
    signal.throwIfAborted();
    if (files.length > 1) {
      const stray = files.find((_, index) => !guesses[index].kinds.includes("corpus"));
      if (stray) throw notTogether(stray);
      return openAs("corpus", files, signal);
    }
    const [{ kinds }] = guesses;
    if (kinds.length === 1) return openAs(kinds[0], files, signal);
    const choices = kinds.map((kind) => [LABELS[kind], () => reopen(files, (next) => openAs(kind, files, next))]);
    throw new Question(`${files[0].name} can be read in more than one way. What is it?`, { choices });
  }

  const notTogether = ({ name }) =>
    new Problem(`Open ${name} by itself. Only texts to train on, or a model and its files, go together.`);

  on(readAs, "change", () => reopen([offered], (signal) => openAs(readAs.value, [offered], signal)));

  return { open, offerKinds, notTogether, nameOf };
})();
