// The vectors that are on show, and the controls that put questions to them and download them.
playground.lookups = (() => {
  const { elements, format, messages, views, answers } = playground;
  const { byId, html } = elements;
  const { Problem, on } = messages;

  const neighboursForm = byId("neighbours");
  const analogyForm = byId("analogy");
  const overviewButton = byId("overview");
  let vectors;
  /** Why a word may have no vector, and what to do about it. */
  let whyMissing;
  /** The last question: a word, or the three of an analogy. */
  let asked;

  function ask(words, keepsView = false) {
    asked = words;
    answers.show(vectors, words, { amongCommonest: overviewButton.ariaPressed === "true", keepsView, onPick: pick });
  }

  function pick(word) {
    neighboursForm.word.value = word;
    ask([word]);
  }

  /** The library's error for an unknown word quotes the known words that are spelt like it. */
  function spellingsNear(word) {
    try {
      vectors.get(word).dispose();
      return [];
    } catch (error) {
      return messages.quotedIn(error).filter((other) => vectors.has(other));
    }
  }

  /** Trained words are lower-case, but those of a file need not be. */
  function wordIn(field) {
    const typed = field.value.trim();
    const after = byId("lookups");
    if (typed === "") throw new Problem("Type a word in this box.", { field, after });
    const word = [field.value, typed, typed.toLowerCase()].find((spelling) => vectors.has(spelling));
    if (word !== undefined) return word;
    const retryWith = (spelling) => {
      field.value = spelling;
      field.focus();
      field.form.requestSubmit();
    };
    const choices = spellingsNear(typed).map((spelling) => [`Try “${spelling}”`, () => retryWith(spelling)]);
    throw new Problem(`There is no vector for “${typed}”. ${whyMissing}`, { choices, field, after });
  }

  function encode(fileFormat) {
    try {
      return nd.embeddings.encodeVectors(vectors, { format: fileFormat });
    } catch (error) {
      if (error.code !== "format") throw error;
      const message = "That format cannot hold some of these words, such as those with a space. Download .npz instead.";
      throw new Problem(message, { after: byId("downloads").parentElement });
    }
  }

  function download({ value: fileFormat, textContent: extension }) {
    const href = URL.createObjectURL(new Blob([encode(fileFormat)]));
    html("a", { href, download: `vectors${extension}` }).click();
    URL.revokeObjectURL(href);
  }

  for (const form of [neighboursForm, analogyForm]) {
    on(form, "submit", () => ask([...form.querySelectorAll("input")].map(wordIn)));
  }
  on(overviewButton, "click", () => {
    overviewButton.ariaPressed = overviewButton.ariaPressed !== "true";
    ask(asked);
  });
  for (const button of byId("downloads").querySelectorAll("button")) on(button, "click", () => download(button));

  function takeOver(table, source) {
    vectors?.dispose();
    vectors = table;
    byId("words-title").textContent = `${format.showCount(table.size, "word")} from ${source}`;
  }

  /** Takes over a better trained table of the same words, and puts the last question to it. */
  function update(table, source) {
    takeOver(table, source);
    ask(asked, true);
  }

  /** Takes over `table`. `suggested` has a `word` and an `analogy` to start from. */
  function show(table, { source, notes = [], suggested = {}, ifMissing }) {
    takeOver(table, source);
    whyMissing = ifMissing;
    for (const [index, field] of ["a", "b", "c"].entries()) analogyForm[field].value = suggested.analogy?.[index] ?? "";
    byId("words-notes").textContent = notes.join(" ");
    views.markFull("words");
    // The very commonest words are dull company.
    pick(table.keys.includes(suggested.word) ? suggested.word : table.keys[Math.min(table.size >> 2, 200)]);
  }

  return { show, update };
})();
