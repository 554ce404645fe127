// Shows one view at a time. A view's element gets the event "enter" when it appears, and "leave" when it goes.
playground.views = (() => {
  const { byId } = playground.elements;
  const { on } = playground.messages;
  const buttons = document.querySelectorAll("nav button");
  const viewOf = (button) => byId(button.getAttribute("aria-controls"));

  function show(name) {
    for (const button of buttons) {
      const view = viewOf(button);
      const isWanted = view.id === name;
      if (isWanted !== view.hidden) continue;
      view.hidden = !isWanted;
      button.ariaPressed = isWanted;
      view.dispatchEvent(new Event(isWanted ? "enter" : "leave"));
    }
  }

  /** Puts a view's contents in the place of its introduction. */
  function markFull(name) {
    byId(`${name}-empty`).hidden = true;
    byId(`${name}-full`).hidden = false;
  }

  for (const button of buttons) on(button, "click", () => show(viewOf(button).id));

  return { show, markFull, isShown: (name) => !byId(name).hidden };
})();
