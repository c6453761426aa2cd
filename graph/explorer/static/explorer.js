// The explorer: keeps the view and the filters, and shows them in the picture and in the panel beside it.

const NO_DATA = { types: [], nodes: [], facts: [], documents: [] };
// A larger picture is slow to lay out, and nobody could read it.
const MOST_DRAWN = 240;
// The picture is redrawn once the slider has rested this long.
const REDRAW_DELAY_MS = 80;

class Explorer {
  constructor(host, { threshold = 0, lowestThreshold = 0 } = {}) {
    const refilter = () => this.applyFilters();
    this.relation = element("select", { ariaLabel: "Relation", onchange: refilter });
    this.status = element("select", { ariaLabel: "Status", onchange: refilter });
    this.score = new ThresholdControl(lowestThreshold, threshold, () => {
      refilter();
      host.dispatchEvent(new CustomEvent("thresholdchange", { detail: { threshold: this.threshold } }));
    });
    const search = searchBox(
      (query) => this.collection.search(query),
      (node) => this.go({ centres: [node] }),
      (source) => this.read(source),
    );
    this.picture = new Picture((item) => this.pick(item));
    this.legend = element("div", { className: "mrc-legend" });
    this.heading = element("div", { className: "mrc-heading" });
    this.count = element("p", { className: "mrc-count", role: "status" });
    this.rows = element("div");
    this.panel = element("div", { className: "mrc-panel" }, this.heading, this.count, this.rows);
    const toolbar = element(
      "div",
      { className: "mrc-toolbar" },
      search,
      this.relation,
      this.status,
      this.score.element,
    );
    const footer = element("div", { className: "mrc-footer" }, this.legend, this.picture.zoomButtons);
    const figure = element("div", { className: "mrc-figure" }, this.picture.element, footer);
    fill(host, element("div", { className: "mrc-explorer" }, element("div", {}, toolbar, figure, this.panel)));
    this.setData(null);
  }

  get threshold() {
    return this.score.value;
  }

  set threshold(value) {
    this.score.set(Number(value));
  }

  setData(data) {
    this.collection = new Collection(data ?? NO_DATA);
    this.evidence = new Evidence(this.collection, this);
    const { facts, sources } = this.collection;
    offer(
      this.relation,
      "All relations",
      facts.map((fact) => fact.relation),
    );
    const statuses = facts.some(notableStatus) ? facts.map((fact) => fact.status ?? CURRENT) : [];
    offer(this.status, "Any status", statuses);
    this.collection.filter(this.filters());
    this.earlierViews = [];
    this.show(sources.length === 1 ? { source: sources[0] } : {});
  }

  filters() {
    return { relation: this.relation.value, status: this.status.value, threshold: this.threshold };
  }

  applyFilters() {
    const opened = this.listed.filter((_, index) => this.list.rows[index]?.open);
    this.collection.filter(this.filters());
    this.showFacts();
    for (const fact of opened) this.openRow(fact);
    this.picture.awaitContent();
    clearTimeout(this.redrawTimer);
    this.redrawTimer = setTimeout(() => this.draw(), REDRAW_DELAY_MS);
  }

  // Going from view to view.

  /** Shows a node's neighbourhood, added to the neighbourhoods on show if there are any. */
  expand(node) {
    if (node === this.view.centres?.at(-1)) return;
    const others = this.view.centres?.filter((centre) => centre !== node) ?? [];
    this.go({ centres: [...others, node] });
  }

  read(source, sentence) {
    this.go({ source, sentence });
    this.heading.querySelector(".mrc-cited")?.scrollIntoView({ block: "nearest" });
  }

  go(view) {
    this.earlierViews.push(this.view);
    this.show(view);
    this.focusHeading();
  }

  goBack(steps) {
    this.show(this.earlierViews.splice(-steps)[0]);
    this.focusHeading();
  }

  /** The control that led here is gone, so the keyboard goes on from the top of the new view. */
  focusHeading() {
    this.heading.querySelector("h2").focus({ preventScroll: true });
    if (this.heading.getBoundingClientRect().top < 0) this.heading.scrollIntoView();
  }

  pick(item) {
    if (item?.facts) return this.expand(item);
    this.picture.select(item);
    const row = this.openRow(item);
    if (!row) return;
    row.firstChild.focus({ preventScroll: true });
    row.addEventListener("toggle", () => row.scrollIntoView({ block: "nearest" }), { once: true });
    row.scrollIntoView({ block: "nearest" });
  }

  /** Lights up a fact in the picture, which takes it in if it was left out. */
  point(fact) {
    this.picture.select(fact);
    if (!this.drawn.includes(fact) && this.drawn.length < MOST_DRAWN) {
      this.drawn.push(fact);
      this.draw();
    }
  }

  openRow(fact) {
    const index = this.listed.indexOf(fact);
    return index < 0 ? null : Object.assign(this.list.reveal(index), { open: true });
  }

  // Showing a view.

  show(view) {
    // A picture that is only expanded keeps its layout.
    const origin = view.source ?? view.centres?.[0] ?? this.collection;
    if (origin !== this.origin) this.picture.forgetLayout();
    this.origin = origin;
    this.view = view;
    // A document is drawn whole. Of anything else, a phone has room for less.
    this.magnitude = !view.source && matchMedia("(max-width: 500px)").matches ? 0.5 : 1;
    this.picture.select(null);
    this.showHeading();
    this.showFacts();
    this.panel.scrollTop = 0;
    this.draw();
  }

  showHeading() {
    const steps = this.earlierViews.length;
    const back = button("Back", () => this.goBack(1));
    const start = steps > 1 && button("Start", () => this.goBack(steps));
    fill(this.heading, steps > 0 && element("p", { className: "mrc-buttons" }, back, start), this.introduction());
  }

  introduction() {
    const { source, sentence, centres } = this.view;
    const title = (text) => element("h2", { tabIndex: -1, dir: "auto" }, text);
    const note = (...parts) => parts.some(Boolean) && element("p", { className: "mrc-note" }, separated(...parts));
    if (source) {
      const error = source.error && element("p", { className: "mrc-error" }, source.error);
      const text = source.text && this.evidence.text(source, sentence);
      return [title(source.name), note(source.date), addressOf(source), error, text];
    }
    if (centres) {
      const [node, ...others] = [...centres].reverse();
      const alsoWritten = node.names.length > 0 && `also written ${node.names.join("; ")}`;
      const alone = button("Show it alone", () => this.go({ centres: [node] }), { className: "mrc-link" });
      const company = others.length > 0 && note(`with ${others.map(({ name }) => name).join("; ")}`, alone);
      return [title(node.name), note(node.type, alsoWritten), company];
    }
    return this.collection.sources.length > 0 && [title("All documents"), this.documentIndex()];
  }

  documentIndex() {
    const { sources } = this.collection;
    const unread = sources.filter(({ error }) => error).length;
    const row = (source) => {
      const link = button(source.name, () => this.read(source), { className: "mrc-link", dir: "auto" });
      return element("p", {}, link, " ", element("small", {}, separated(source.date, source.error)));
    };
    const summary = separated(counted(sources.length, "document"), unread > 0 && `${unread} with an error`);
    return element("details", { className: "mrc-index" }, element("summary", {}, summary), longList(sources, row));
  }

  /** In a document's view, what other documents add to a fact stays in its evidence. */
  statementsOf(fact) {
    return fact.shown.filter(({ source }) => !this.view.source || source === this.view.source);
  }

  showFacts() {
    Object.assign(this, this.collection.factsOf(this.view, this.magnitude));
    this.drawn = this.drawn.slice(0, MOST_DRAWN);
    this.list = longList(this.listed, (fact) => this.evidence.factRow(fact, this.statementsOf(fact)));
    fill(this.rows, this.list);
    const { source, centres } = this.view;
    const unfiltered = source?.facts.size ?? new Set((centres ?? [this.collection]).flatMap(({ facts }) => facts)).size;
    const hidden = unfiltered - this.listed.length;
    const total = this.listed.length ? counted(this.listed.length, "fact") : "No facts";
    fill(this.count, total, hidden > 0 && element("small", {}, ` (the filters hide ${hidden.toLocaleString("en")})`));
  }

  draw() {
    clearTimeout(this.redrawTimer);
    const listed = new Set(this.listed);
    const links = new Set(this.drawn.filter((fact) => !fact.owner));
    const centres = this.view.centres?.filter((node) => !node.value) ?? [];
    const nodes = [...new Set([...centres, ...this.drawn.flatMap((fact) => fact.owner ?? [fact.head, fact.tail])])];
    const values = new Map(nodes.map((node) => [node, this.valuesOn(node, listed)]));
    this.picture.draw({
      nodes: nodes.map((node) => {
        const colour = this.collection.colourOf(node.type);
        const lines = values.get(node).map((fact) => valueLine(fact, this.statementsOf(fact)));
        const unseen = node.links - node.shown.filter((fact) => links.has(fact)).length;
        // Grey tells no type, so a grey node names its own.
        return {
          node,
          colour,
          unseen,
          central: centres.includes(node),
          lines: colour || !node.type ? lines : [node.type, ...lines],
        };
      }),
      links: [...links].map((fact) => ({ fact, lines: qualifiersOf(this.statementsOf(fact)) })),
    });
    const inPicture = links.size + [...values.values()].flat().filter((fact) => listed.has(fact)).length;
    this.showLegend(nodes, inPicture);
  }

  /** The facts that are written on a node: those that the list holds, and the best attested, first. */
  valuesOn(node, listed) {
    const values = node.shown.filter((fact) => fact.owner === node && this.statementsOf(fact).length);
    return values.sort(
      byDescending(
        (fact) => Number(listed.has(fact)),
        (fact) => fact.documents,
      ),
    );
  }

  showLegend(nodes, inPicture) {
    const types = [...new Set(nodes.map(({ type }) => type))].filter((type) => this.collection.colourOf(type)).sort();
    const drawMore = () => {
      this.magnitude *= 2;
      this.showFacts();
      this.draw();
      this.legend.querySelector("button")?.focus();
    };
    const part = `The picture has ${inPicture} of ${counted(this.listed.length, "fact")}. `;
    const way =
      this.drawn.length < MOST_DRAWN
        ? button("Draw more", drawMore, { className: "mrc-link" })
        : "Search or filter to see others.";
    fill(
      this.legend,
      types.map((type) => this.evidence.coloured("span", type, type)),
      nodes.length > 0 && element("span", {}, "Choose a name to expand it, or an arrow for its sentences."),
      this.picture.content.nodes.some(({ unseen }) => unseen) &&
        element("span", {}, "(+2) counts arrows that are not drawn."),
      inPicture < this.listed.length && element("span", {}, part, way),
    );
  }
}

globalThis.MrcExplorer = { mount: (host, options) => new Explorer(host, options) };
