// The search box and the filters.

const NAMES_SUGGESTED = 8;

/** A search box. `find` gets the query and returns `{nodes, sources}`; `onNode` and `onSource` get the choice. */
function searchBox(find, onNode, onSource) {
  const input = element("input", { type: "search", placeholder: "Find a name or a document", ariaLabel: "Search" });
  // With a tab index the results count as inside the box, also where a clicked button takes no focus.
  const results = element("div", { className: "mrc-results", hidden: true, tabIndex: -1 });
  const box = element("div", { className: "mrc-search", role: "search" }, input, results);

  function result(name, note, choose) {
    const content = [element("bdi", {}, name), " ", element("small", {}, note)];
    const closeAndChoose = () => {
      results.hidden = true;
      input.value = "";
      choose();
    };
    return element("div", {}, button(content, closeAndChoose));
  }

  function suggest() {
    const { nodes, sources } = find(input.value);
    const nodeResult = (node) =>
      result(node.name, separated(node.type, counted(node.shown.length, "fact")), () => onNode(node));
    const sourceResult = (source) => result(source.name, source.date, () => onSource(source));
    const section = (items, noun, render) =>
      items.length > 0 && [element("p", {}, counted(items.length, noun)), longList(items, render, NAMES_SUGGESTED)];
    const found = [section(nodes, "name", nodeResult), section(sources, "document", sourceResult)];
    fill(
      results,
      found.some(Boolean) ? found : element("p", { role: "status" }, "No name or document has these words."),
    );
    results.hidden = false;
  }

  input.oninput = input.onclick = suggest;
  box.addEventListener("focusout", (event) => (results.hidden ||= !box.contains(event.relatedTarget)));
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      if (results.hidden) suggest();
      const stops = [input, ...results.querySelectorAll("button:not([hidden])")];
      stops[stops.indexOf(event.target) + step]?.focus();
      event.preventDefault();
    } else if (event.key === "Escape") {
      input.focus();
      results.hidden = true;
    } else if (event.key === "Enter" && event.target === input && !results.hidden) {
      results.querySelector("button")?.click();
      event.preventDefault();
    }
  };
  return box;
}

/** Offers each of the values once. A choice among nothing is hidden. */
function offer(select, everything, values) {
  const options = [...new Set(values)]
    .filter(Boolean)
    .sort()
    .map((value) => new Option(value, value));
  fill(select, new Option(everything, ""), options).hidden = options.length === 0;
}

/** A slider and a number field for one threshold. */
class ThresholdControl {
  constructor(lowest, value, onChange) {
    const range = { min: lowest, max: 1, ariaLabel: "Lowest score" };
    this.slider = element("input", { type: "range", step: 0.01, ...range });
    this.field = element("input", { type: "number", step: 0.01, ...range });
    this.element = element(
      "div",
      { className: "mrc-score" },
      element("span", {}, "Lowest score"),
      this.slider,
      this.field,
    );
    this.lowest = lowest;
    this.set(value);
    this.onChange = onChange;
    this.slider.oninput = () => this.set(this.slider.valueAsNumber);
    // Someone who types 0.8 passes through "0" and "0.", so the field is not rewritten until they have finished.
    this.field.oninput = () => this.set(this.field.valueAsNumber, { typing: true });
    this.field.onchange = () => this.set(this.value);
  }

  set(wanted, { typing = false } = {}) {
    const before = this.value;
    if (Number.isFinite(wanted)) this.value = Math.min(Math.max(wanted, this.lowest), 1);
    this.slider.value = this.value;
    if (!typing) this.field.value = this.value;
    if (this.value !== before) this.onChange?.();
  }
}
