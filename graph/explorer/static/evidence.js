// A fact with its sentences, and a document with its highlights.

// A browser takes seconds to lay out a whole book with its highlights.
const CHARACTERS_AT_A_TIME = 50_000;

/** Offsets count characters as Python does. JavaScript would count an emoji as two. */
function sliceOf(source, start, end) {
  source.characters ??= /[\ud800-\udbff]/.test(source.text) ? [...source.text] : source.text;
  const part = source.characters.slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

/**
 * A stretch of a document, with each `{start, end, wrapper}` of `spans` around its words.
 * Nested spans nest. One that crosses another's end is closed there, since elements cannot interleave.
 */
function highlighted(source, [start, end], spans, className) {
  const whole = element("div", { className, dir: "auto" });
  const open = [{ end, wrapper: whole }];
  let position = start;

  function writeUntil(offset) {
    while (position < offset) {
      const stop = Math.min(offset, open.at(-1).end);
      open.at(-1).wrapper.append(sliceOf(source, position, stop));
      position = stop;
      while (open.length > 1 && open.at(-1).end <= position) open.pop();
    }
  }

  const inside = spans.filter((span) => span.start >= start && span.start < end);
  for (const span of inside.sort((one, other) => one.start - other.start || other.end - one.end)) {
    writeUntil(span.start);
    open.at(-1).wrapper.append(span.wrapper);
    open.push({ end: Math.min(span.end, open.at(-1).end), wrapper: span.wrapper });
  }
  writeUntil(end);
  return whole;
}

/** Only a web address becomes a link, since other kinds can run a script. */
function addressOf({ url }) {
  const shown = /^https?:\/\//i.test(url) ? element("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : url;
  return url && element("div", { className: "mrc-address", title: url }, shown);
}

function separated(...parts) {
  return parts.filter(Boolean).map((part, index) => [index ? " · " : "", part]);
}

class Evidence {
  /** `explorer` is told where the reader wants to go. */
  constructor(collection, explorer) {
    this.collection = collection;
    this.explorer = explorer;
  }

  coloured(tag, type, ...content) {
    return element(tag, { className: `mrc-type mrc-type-${this.collection.colourOf(type)}` }, ...content);
  }

  /** A fact in one line, which opens to its sentences. `statements` are those that its qualifiers come from. */
  factRow(fact, statements) {
    const notes = [...firstFew(qualifiersOf(statements)), fact.documents > 1 && counted(fact.documents, "document")];
    const summary = element(
      "summary",
      { onfocus: () => this.explorer.picture.select(fact), onclick: () => this.explorer.point(fact) },
      element(
        "span",
        { className: "mrc-triple" },
        element("bdi", {}, fact.head.name),
        [" ", element("bdi", { className: "mrc-relation" }, fact.relation), " "],
        element("bdi", {}, fact.tail.name),
        notableStatus(fact) && [" ", element("span", { className: "mrc-status" }, fact.status)],
        notes.some(Boolean) && [" ", element("small", {}, separated(...notes))],
      ),
      [" ", scoreTag(fact.score)],
    );
    const row = element("details", { className: "mrc-fact" }, summary);
    row.addEventListener("toggle", () => row.append(this.factBody(fact)), { once: true });
    return row;
  }

  factBody(fact) {
    const ends = [...new Set([fact.head, fact.tail])].map((node) =>
      button(["All about ", element("bdi", {}, node.name)], () => this.explorer.expand(node)),
    );
    const sentences = longList(fact.shown, (statement) => this.citation(fact, statement));
    return element("div", { className: "mrc-evidence" }, sentences, element("p", { className: "mrc-buttons" }, ends));
  }

  citation(fact, statement) {
    const { source, sentence, page, score, questions } = statement;
    const mark = ([start, end], type) => ({ start, end, wrapper: this.coloured("mark", type) });
    const marks = [mark(statement.head, fact.head.type), mark(statement.tail, fact.tail.type)];
    const read = button(source.name, () => this.explorer.read(source, sentence), {
      className: "mrc-link",
      dir: "auto",
    });
    const caption = separated(page && `page ${page}`, source.date, ...qualifiersOf([statement]), scoreTag(score));
    const votes = questions?.map(([question, answer, vote]) =>
      element("li", { dir: "auto" }, question, " ", element("b", {}, answer), " ", scoreTag(vote)),
    );
    return element(
      "figure",
      {},
      highlighted(source, sentence, marks, "mrc-sentence"),
      element("figcaption", {}, element("div", {}, read), caption, addressOf(source)),
      votes && element("details", {}, element("summary", {}, "Questions asked"), element("ul", {}, votes)),
    );
  }

  /** A document, or of a long one the part from `start` on. A name that has facts leads to them. */
  text(source, sentence, start = Math.max(0, (sentence?.[1] ?? 0) - CHARACTERS_AT_A_TIME * 0.9)) {
    const end = Math.min(start + CHARACTERS_AT_A_TIME, source.length);
    const inside = source.entities.filter(([first]) => first >= start && first < end);
    const spans = inside.map(([start, end, type, nodeIndex]) => {
      const wrapper = this.coloured("mark", type);
      const node = this.collection.nodes[nodeIndex];
      wrapper.dataset.type = type ?? "";
      if (node) {
        wrapper.classList.add("mrc-named");
        wrapper.onclick = (event) => {
          event.stopPropagation();
          this.explorer.expand(node);
        };
      }
      return { start, end, wrapper };
    });
    if (sentence)
      spans.unshift({ start: sentence[0], end: sentence[1], wrapper: element("span", { className: "mrc-cited" }) });
    const text = highlighted(source, [start, end], spans, "mrc-text");
    Object.assign(text, { tabIndex: 0, role: "region", ariaLabel: "The text" });
    const turnTo = (offset) => () => {
      const other = this.text(source, sentence, Math.max(0, offset));
      part.replaceWith(other);
      other.firstChild.focus();
    };
    const turns = [
      start > 0 && button("Earlier text", turnTo(start - CHARACTERS_AT_A_TIME)),
      end < source.length && button("Later text", turnTo(end)),
    ];
    const part = element("div", {}, text, turns.some(Boolean) && element("p", { className: "mrc-buttons" }, turns));
    return part;
  }
}
