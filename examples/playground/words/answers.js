// Answers a question about word vectors, as a list and on the map. A question is a word, or the three of an analogy.
playground.answers = (() => {
  const { elements, format, messages, project, wordMap } = playground;
  const { byId, html, withBar } = elements;
  const LISTED = 12;
  const MAPPED_NEARBY = 120;
  const MAPPED_COMMONEST = 600;

  /** Where each word was last drawn. */
  let places;

  const keysOf = (neighbours) => neighbours.map(({ key }) => key);

  /** The answers, and the words that make a setting for them on the map. */
  function findNeighbours(vectors, [word]) {
    const answers = vectors.similar(word, { k: MAPPED_NEARBY - 1 });
    return { heading: ["Nearest to ", html("bdi", {}, word)], answers, nearby: answers, arrows: [] };
  }

  function solveAnalogy(vectors, [a, b, c]) {
    const k = MAPPED_NEARBY / 4;
    const answers = vectors.similar({ positive: [b, c], negative: [a] }, { k });
    return {
      heading: [html("bdi", {}, b), " − ", html("bdi", {}, a), " + ", html("bdi", {}, c)],
      answers,
      nearby: [...answers, ...vectors.similarMany([a, b, c], { k }).flat()],
      arrows: [[a, b], ...answers.slice(0, 1).map(({ key }) => [c, key])],
    };
  }

  function answerButton({ key, score }, onPick) {
    const word = withBar(html("bdi", { title: key }, key), score);
    const button = html("button", { type: "button", value: key }, word, html("span", {}, score.toFixed(2)));
    messages.on(button, "click", () => onPick(key));
    return button;
  }

  /** The keyboard's focus stays on its word, or else at its place in the list. */
  function list(answers, onPick) {
    const before = [...byId("answers").querySelectorAll("button")];
    const focused = before.indexOf(document.activeElement);
    const buttons = answers.map((answer) => answerButton(answer, onPick));
    byId("answers").replaceChildren(...buttons.map((button) => html("li", {}, button)));
    if (focused < 0) return;
    const successor = buttons.find(({ value }) => value === before[focused].value) ?? buttons[focused] ?? buttons[0];
    successor?.focus({ preventScroll: true });
  }

  /** `keepsView` is for the same question, put to better trained vectors: the map is neither turned nor zoomed out. */
  function show(vectors, asked, { amongCommonest, keepsView, onPick }) {
    const { heading, answers, nearby, arrows } = (asked.length === 1 ? findNeighbours : solveAnalogy)(vectors, asked);
    const listed = keysOf(answers.slice(0, LISTED));
    const others = amongCommonest ? vectors.keys.slice(0, MAPPED_COMMONEST) : keysOf(nearby);
    const words = [...new Set([...asked, ...listed, ...others])];
    const projection = project(vectors, words, keepsView ? places : undefined);
    const kindOf = (word) => (asked.includes(word) ? "asked" : listed.includes(word) ? "answer" : "other");
    places = projection.places;

    if (!keepsView) byId("question").replaceChildren(...heading);
    list(answers.slice(0, LISTED), onPick);
    const points = [...places].map(([word, [x, y]]) => ({ word, kind: kindOf(word), x, y }));
    wordMap.show({ points, arrows, onPick, keepsView });
    byId("map-caption").textContent =
      `${format.showCount(words.length, "word")} by PCA, keeping ${Math.round(100 * projection.kept)}% of their variance.`;
  }

  return { show };
})();
