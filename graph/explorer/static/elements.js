// Builds the page's elements. Strings only ever become text nodes, so that no user's text can turn into markup.

/** An element. A property with a hyphen in its name becomes an attribute. Empty children are skipped. */
function element(tag, properties = {}, ...children) {
  const created = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) created.setAttribute(name, value);
    else created[name] = value;
  }
  return fill(created, ...children);
}

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) parent.append(child);
  return parent;
}

function button(content, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, content);
}

/** "1 fact" or "1,200 facts". */
function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

const FEW = 3;

/** The first texts of a long list, and a count of the others. */
function firstFew(texts) {
  return texts.length > FEW + 1 ? [...texts.slice(0, FEW), `and ${texts.length - FEW} more`] : texts;
}

/** Two decimals, rounded down, so that a threshold typed from a shown score keeps that statement. */
function scoreTag(score) {
  if (score == null) return null;
  return element(
    "span",
    { className: "mrc-number", title: "Score" },
    (Math.floor(score * 100 + 1e-9) / 100).toFixed(2),
  );
}

const ROWS_AT_A_TIME = 50;

/** A list that renders its `rows` as they are asked for, by its button or by `reveal(index)`. */
function longList(items, render, firstRows = ROWS_AT_A_TIME) {
  const rows = element("div");
  const more = button("", () => renderRows(ROWS_AT_A_TIME).querySelector("summary, button")?.focus());

  function renderRows(number) {
    const first = rows.children.length;
    for (const item of items.slice(first, first + number)) rows.append(render(item));
    const left = items.length - rows.children.length;
    more.hidden = left === 0;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    return rows.children[first];
  }

  function reveal(index) {
    renderRows(Math.max(0, index + 1 - rows.children.length));
    return rows.children[index];
  }

  renderRows(firstRows);
  return element("div", { className: "mrc-list", rows: rows.children, reveal }, rows, more);
}
