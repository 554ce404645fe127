// The settings of a training run. Each field is named after its option of `train`.
playground.readSettings = (() => {
  const { byId } = playground.elements;
  const { showInteger } = playground.format;
  const form = byId("settings");

  function refuse(field) {
    playground.views.show("words");
    byId("more").open = true;
    const kind = field.step === "any" ? "a number" : "a whole number";
    const range = `from ${showInteger(Number(field.min))} to ${showInteger(Number(field.max))}`;
    const message = `“${field.labels[0].textContent.trim()}” must be ${kind} ${range}.`;
    throw new playground.messages.Problem(message, { field, after: form });
  }

  return function readSettings() {
    const fields = [...form.querySelectorAll("[name]")];
    for (const field of fields) if (!field.validity.valid) refuse(field);
    return Object.fromEntries(
      fields.map(({ name, type, value, valueAsNumber }) => [name, type === "number" ? valueAsNumber : value]),
    );
  };
})();
