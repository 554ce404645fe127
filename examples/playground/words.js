// Questions put to a table of word vectors, with the answers as a list and a map.
playground.words = (() => {
  const { page, project, wordMap } = playground;
  const { byId, html, withBar, showCount, on } = page;
  const LISTED = 12;
  const MAPPED_NEARBY = 120;
  const MAPPED_COMMONEST = 600;

  const neighboursForm = byId("neighbours");
  const analogyForm = byId("analogy");
  const overviewButton = byId("overview");
  let vectors;
  /** The last question: a word, or the three of an analogy. */
  let asked;

  /** Trained words are lower-case, but those of a file need not be. */
  function keyFor(typed) {
    const word = typed.trim();
    return [typed, word].find((key) => vectors.has(key)) ?? word.toLowerCase().normalize("NFC").replaceAll("’", "'");
  }

  const keysOf = (neighbours) => neighbours.map(({ key }) => key);

  /** The answers, and the words that make a setting for them on the map. */
  function findNeighbours(word) {
    const answers = vectors.similar(word, { k: MAPPED_NEARBY - 1 });
    return { heading: ["Nearest to ", html("bdi", {}, word)], answers, nearby: answers, arrows: [] };
  }

  function solveAnalogy(a, b, c) {
    const k = MAPPED_NEARBY / 4;
    const answers = vectors.similar({ positive: [b, c], negative: [a] }, { k });
    return {
      heading: [html("bdi", {}, b), " − ", html("bdi", {}, a), " + ", html("bdi", {}, c)],
      answers,
      nearby: [...answers, ...vectors.similarMany([a, b, c], { k }).flat()],
      arrows: [[a, b], ...answers.slice(0, 1).map(({ key }) => [c, key])],
    };
  }

  function drawMap(answers, others, arrows) {
    const words = [...new Set([...asked, ...answers, ...others])];
    const { points, kept } = project(vectors, words);
    const kindOf = (word) => (asked.includes(word) ? "asked" : answers.includes(word) ? "answer" : "other");
    wordMap.show({ points: points.map((point) => ({ ...point, kind: kindOf(point.word) })), arrows, onPick: pick });
    byId("map-caption").textContent =
      `${showCount(words.length, "word")} by PCA, keeping ${Math.round(100 * kept)}% of their variance.`;
  }

  function answerItem({ key, score }) {
    const word = withBar(html("bdi", {}, key), score);
    const button = html("button", { type: "button" }, word, html("span", {}, score.toFixed(2)));
    on(button, "click", () => pick(key));
    return html("li", {}, button);
  }

  function listAnswers(answers) {
    const list = byId("answers");
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...answers.map(answerItem));
    if (hadFocus) list.querySelector("button")?.focus({ preventScroll: true });
  }

  function ask(words) {
    const { heading, answers, nearby, arrows } = words.length === 1 ? findNeighbours(...words) : solveAnalogy(...words);
    const listed = answers.slice(0, LISTED);
    const others = overviewButton.ariaPressed === "true" ? vectors.keys.slice(0, MAPPED_COMMONEST) : keysOf(nearby);
    asked = words;
    byId("question").replaceChildren(...heading);
    listAnswers(listed);
    drawMap(keysOf(listed), others, arrows);
  }

  function pick(word) {
    neighboursForm.word.value = word;
    ask([word]);
  }

  function download(name, format) {
    const href = URL.createObjectURL(new Blob([nd.embeddings.encodeVectors(vectors, { format })]));
    html("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  }

  for (const form of [neighboursForm, analogyForm]) {
    on(form, "submit", () => ask([...new FormData(form).values()].map(keyFor)));
  }
  on(overviewButton, "click", () => {
    overviewButton.ariaPressed = overviewButton.ariaPressed !== "true";
    ask(asked);
  });
  on(byId("download-binary"), "click", () => download("vectors.bin", "binary"));
  on(byId("download-text"), "click", () => download("vectors.txt", "text"));

  /** Takes over a better trained table of the same words, and puts the last question to it. */
  function update(table, source) {
    vectors?.dispose();
    vectors = table;
    byId("words-title").textContent = `${showCount(table.size, "word")} from ${source}`;
    ask(asked);
  }

  /** Takes over `table`. `suggested` has a `word` and an `analogy` to start from. */
  function show(table, { source, warnings = [], suggested = {} }) {
    // The very commonest words are dull company.
    asked = [table.keys.includes(suggested.word) ? suggested.word : table.keys[Math.min(table.size >> 2, 200)]];
    neighboursForm.word.value = asked[0];
    for (const [index, field] of ["a", "b", "c"].entries()) analogyForm[field].value = suggested.analogy?.[index] ?? "";
    byId("words-warnings").textContent = warnings.map((warning) => `Note: ${warning}.`).join(" ");
    page.markFull("words");
    update(table, source);
    byId("words-title").scrollIntoView({ block: "nearest" });
  }

  return { show, update };
})();
