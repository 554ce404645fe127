// Tells the user what went wrong and what to do next, or asks a question.
playground.messages = (() => {
  const { byId, html } = playground.elements;
  const box = byId("message");
  /** A string in one of the library's messages, which writes them as JSON does. */
  const QUOTED = /"(?:[^"\\]|\\.)*"/g;

  /**
   * An error in the words of the page. Its options are:
   * - `detail`: a second line, such as where a file is damaged;
   * - `choices`: `[label, action]` for each button;
   * - `field`: the control that is at fault;
   * - `after`: the element to show it under, by default the page's header.
   */
  class Problem extends Error {
    constructor(message, options = {}) {
      super(message);
      this.options = options;
    }
  }

  /** Nothing is wrong, but the page cannot go on without one of the `choices`. */
  class Question extends Problem {}

  /** The library's messages read "function: fault; advice". The function and the advice are for programmers. */
  const withoutCaller = ({ message }) => message.replace(/^\w+: /, "");
  const faultOf = (error) => withoutCaller(error).match(`^(?:${QUOTED.source}|[^;])*`)[0];

  /** The strings that one of the library's messages quotes. */
  const quotedIn = ({ message }) => (message.match(QUOTED) ?? []).map((quoted) => JSON.parse(quoted));

  /** For an error that no part of the page has put into its own words. */
  function explain(error) {
    const isTooLarge = error.code === "out_of_memory" || error.code === "limit";
    const message = isTooLarge
      ? "That is too large for this page. Try a smaller file, or load the page again to free its memory."
      : "That did not work. Load the page again, and try once more.";
    return new Problem(message, { detail: faultOf(error) });
  }

  function clear() {
    if (box.contains(document.activeElement)) byId("choose").focus({ preventScroll: true });
    box.hidden = true;
    document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  }

  function choiceButton([label, action]) {
    const button = html("button", { type: "button" }, label);
    on(button, "click", action);
    return button;
  }

  /** The message takes a place of its own in the page, so that it covers nothing. */
  function show(error) {
    const problem = error instanceof Problem ? error : explain(error);
    const { detail = "", choices = [], field, after = document.querySelector("header") } = problem.options;
    clear();
    after.after(box);
    box.classList.toggle("question", problem instanceof Question);
    box.hidden = false;
    byId("message-text").textContent = problem.message;
    byId("message-detail").textContent = detail;
    byId("message-choices").replaceChildren(...choices.map(choiceButton));
    field?.setAttribute("aria-invalid", true);
    (problem instanceof Question ? box.querySelector("button") : field)?.focus();
    box.scrollIntoView({ block: "nearest" });
  }

  /**
   * Listens for something that the user does, and shows whatever error comes of it. A listener on the window would
   * not do: in a page opened from disk, it is told nothing about errors.
   */
  function on(target, type, act) {
    target.addEventListener(type, async (event) => {
      event.preventDefault();
      if (event.currentTarget.ariaDisabled === "true") return;
      clear();
      try {
        await act(event);
      } catch (error) {
        show(error);
      }
    });
  }

  byId("dismiss").addEventListener("click", clear);

  return { Problem, Question, withoutCaller, faultOf, quotedIn, show, on };
})();
