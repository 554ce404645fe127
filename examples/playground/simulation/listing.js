// Shows the source of a function, so that the code on the page is always the code that runs.
playground.listingOf = (code) => {
  const { html } = playground.elements;
  const KINDS = ["plain", "comment", "literal", "keyword"];
  const TOKEN = /(\/\/.*)|("[^"]*"|\b\d+\b)|\b(function|const|let|for)\b/;

  // Splitting at a pattern gives the text before each match, and then each of its groups.
  const parts = String(code).replaceAll(/^ {2}/gm, "").split(TOKEN);
  return parts.flatMap((text, at) => (text ? html("span", { class: KINDS[at % KINDS.length] }, text) : []));
};
