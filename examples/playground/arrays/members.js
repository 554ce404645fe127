// The list of what an array file holds.
playground.arrays = (() => {
  const { elements, format, messages, views, member } = playground;
  const { byId, html } = elements;

  let arrays;
  /** The button of the member that is on show. */
  let pressed;

  /** A member that is not numbers may be strings. If it is not, the reason that it was skipped is shown. */
  async function showSkipped(file, name, reason) {
    const button = pressed;
    member.showNote("Reading…");
    const strings = await nd.loadStrings(file, { name }).catch(() => undefined);
    if (button !== pressed) return;
    if (strings) member.showStrings(strings);
    else member.showNote(`The page cannot show this member. It ${messages.faultOf({ message: reason })}.`);
  }

  function memberButton(name, type, show) {
    const button = html("button", { type: "button" }, html("bdi", {}, name), html("span", { class: "note" }, type));
    messages.on(button, "click", () => {
      pressed?.removeAttribute("aria-current");
      pressed = button;
      pressed.ariaCurrent = true;
      byId("member-title").textContent = name;
      return show();
    });
    return button;
  }

  /** Takes over `loaded`, which is what `nd.loadAll` gave for `file`. */
  function show(file, loaded) {
    const buttons = [
      ...[...loaded].map(([name, array]) => memberButton(name, format.showType(array), () => member.showArray(array))),
      ...[...loaded.skipped].map(([name, reason]) =>
        memberButton(name, "not numbers", () => showSkipped(file, name, reason)),
      ),
    ];
    if (buttons.length === 0) throw new messages.Problem(`${file.name} has no arrays in it. Drop another file.`);
    arrays?.dispose();
    arrays = loaded;
    byId("arrays-title").textContent = file.name;
    byId("members").replaceChildren();
    for (const button of buttons) byId("members").append(html("li", {}, button));
    views.markFull("arrays");
    views.show("arrays");
    buttons[0].click();
  }

  return { show };
})();
