// One criterion for one candidate: a row of radio buttons, or a slider.

export class Question {
  constructor(node, card, index) {
    Object.assign(this, { node, card, index, typedDigits: "" });
    this.inputs = [...node.querySelectorAll("input")];
    this.slider = node.querySelector("[type=range]");
    this.anchors = [...node.querySelectorAll("[title]")].map((point) => ({
      value: Number(point.value ?? point.firstChild.value),
      text: point.title,
    }));
    for (const input of this.inputs) input.name = `${card.letter}${index}`;
    node.setAttribute("aria-label", `${card.letter} ${node.dataset.title}`);
    if (index === 0) node.setAttribute("aria-describedby", card.textElement.id);
    node.addEventListener("input", ({ target }) => this.setValue(Number(target.value)));
    // A click that does not move the slider fires no input event.
    this.slider?.addEventListener("pointerup", () => this.setValue(Number(this.slider.value)));
    node.addEventListener("focusin", () => (this.typedDigits = ""));
    this.render();
  }

  get value() {
    return this.card.answer.values[this.index];
  }

  setValue(value) {
    this.card.answer.values[this.index] = value;
    this.render();
    this.card.onChange();
  }

  /** Apply a typed `digit`, and return whether the answer is complete. */
  enterDigit(digit) {
    if (!this.slider) {
      const isValid = this.anchors.some((anchor) => anchor.value === Number(digit));
      if (isValid) this.setValue(Number(digit));
      return isValid;
    }
    this.typedDigits = Number(this.typedDigits + digit) > 100 ? digit : this.typedDigits + digit;
    this.setValue(Number(this.typedDigits));
    return this.typedDigits.length > 1 && this.typedDigits !== "10";
  }

  focus(options) {
    (this.inputs.find((input) => input.checked) ?? this.inputs[0]).focus(options);
  }

  render() {
    const { value, anchors, slider } = this;
    const getDistance = (anchor) => Math.abs(anchor.value - value);
    const nearest = anchors.reduce((best, anchor) => (getDistance(anchor) < getDistance(best) ? anchor : best));
    this.node.classList.toggle("answered", value !== null);
    this.node.querySelector(".anchor").textContent = value === null ? "" : nearest.text;
    for (const input of this.inputs) input.checked = Number(input.value) === value;
    if (slider) {
      slider.value = value ?? 50;
      slider.setAttribute("aria-valuetext", value === null ? "–" : `${value} ${nearest.text}`);
      this.node.querySelector("output").value = value ?? "–";
    }
  }

  /** Return the label of the radio button for `value`, or `value` itself for a slider. */
  getLabel(value) {
    return this.inputs.find((input) => !this.slider && Number(input.value) === value)?.nextSibling.textContent ?? value;
  }
}
