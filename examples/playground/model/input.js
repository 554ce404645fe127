// One input of a model. It is made up from a shape and a value, until the user gives an array for it.
playground.ModelInput = (() => {
  const { elements, format, messages } = playground;
  const { html } = elements;
  const { showShape, showType } = format;
  const { Problem } = messages;
  const OPEN_EXTENT = 256;

  /** An open axis that leads any input is taken for the batch, and set to 1. */
  function guessShape({ shape = [1] }, ports) {
    const isBatch = (extent, axis) =>
      axis === 0 || (extent !== null && ports.some((port) => port.shape?.[0] === extent));
    return shape.map((extent, axis) => (typeof extent === "number" ? extent : isBatch(extent, axis) ? 1 : OPEN_EXTENT));
  }

  return class ModelInput {
    #port;
    #example;
    #given;
    #shape = html("input", { placeholder: "scalar" });
    #value = html("input", { placeholder: "random" });
    #madeUp = html(
      "div",
      { class: "fields" },
      html("label", {}, "Shape", this.#shape),
      html("label", {}, "Value", this.#value),
    );
    #source = html("p", { class: "note" });
    #forget = html("button", { type: "button" }, "Make one up instead");

    /** `port` is one of `ports`, which are a session's `inputs`. */
    constructor(port, ports) {
      this.#port = port;
      this.name = port.name;
      this.dtype = port.dtype ?? "float32";
      this.#example = guessShape(port, ports).join(", ");
      this.#shape.value = this.#example;
      if (!this.dtype.startsWith("float")) this.#value.value = 1;
      const heading = [html("legend", {}, port.name), html("p", { class: "note" }, showType(port))];
      this.fieldset = html("fieldset", {}, ...heading, this.#madeUp, this.#source, this.#forget);
      this.give(undefined);
      messages.on(this.#forget, "click", () => {
        this.give(undefined);
        this.#shape.focus();
      });
    }

    get isGiven() {
      return this.#given !== undefined;
    }

    /** As a message shows it. */
    get description() {
      return `“${this.name}” (${showType(this.#port)})`;
    }

    fits(shape) {
      const wanted = this.#port.shape ?? shape;
      const agrees = (extent, axis) => typeof extent !== "number" || extent === shape[axis];
      return wanted.length === shape.length && wanted.every(agrees);
    }

    /** Takes over `array`, or with none goes back to making one up. `source` says where it is from. */
    give(array, source = "") {
      this.#given?.dispose();
      this.#given = array;
      this.#source.textContent = source;
      this.#madeUp.hidden = this.isGiven;
      this.#forget.hidden = !this.isGiven;
    }

    /** What to feed the model. Call it inside a scope. */
    read() {
      const array = this.#given?.slice("...") ?? this.#makeUp();
      return this.#port.isSequence ? [array] : array;
    }

    dispose() {
      this.#given?.dispose();
    }

    #refuse(field, fault) {
      const label = field.labels[0].firstChild.textContent;
      throw new Problem(`The “${label}” of ${this.name} ${fault}.`, { field, after: this.fieldset });
    }

    #readShape() {
      const parts = this.#shape.value.split(/[\s,x×[\]()]+/).filter(Boolean);
      if (!parts.every((part) => /^\d+$/.test(part))) {
        this.#refuse(this.#shape, `must be whole numbers with commas between them, as in ${this.#example || "1, 3"}`);
      }
      const shape = parts.map(Number);
      if (this.fits(shape)) return shape;
      const wanted = this.#port.shape;
      if (wanted.every(Number.isInteger))
        this.#refuse(this.#shape, `must be ${this.#example || "empty"} for this model`);
      this.#refuse(this.#shape, `must fit the model's ${showShape(wanted)}, as ${this.#example} does`);
    }

    #makeUp() {
      const shape = this.#readShape();
      const text = this.#value.value.trim();
      const value = Number(text);
      const refuseValue = () =>
        this.#refuse(this.#value, `must be a number that ${this.dtype} can hold, or empty for random ones`);
      if (Number.isNaN(value) || !(this.dtype.startsWith("float") || Number.isInteger(value))) refuseValue();
      try {
        if (text === "") return nd.defaultRng(1).uniform(shape).astype(this.dtype);
        return nd.full(shape, value, { dtype: this.dtype });
      } catch (error) {
        const isTooLarge = ["limit", "out_of_memory"].includes(error.code) || !shape.every(Number.isSafeInteger);
        if (isTooLarge) this.#refuse(this.#shape, "is too large for the page's memory. Try smaller numbers");
        refuseValue();
      }
    }
  };
})();
