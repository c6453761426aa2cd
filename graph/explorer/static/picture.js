// The picture, which vis-network lays out and draws.
//
// A fact's label is a box of its own in the middle of its arrow. It therefore takes part in the layout, and no label
// ends up on another label or on a name, where it would read as a fact that nobody stated.

const LARGEST_FITTED_SCALE = 1.25;
const ZOOM_STEP = 1.4;

const NETWORK_OPTIONS = {
  autoResize: false,
  layout: { randomSeed: 1, improvedLayout: false },
  interaction: { hover: true, selectConnectedEdges: false, zoomSpeed: 0.6 },
  nodes: {
    shape: "box",
    labelHighlightBold: false,
    borderWidthSelected: 3,
    widthConstraint: { maximum: 200 },
    scaling: { label: { drawThreshold: 1 } },
  },
  edges: { smooth: false, width: 1.3, selectionWidth: 1.7, hoverWidth: 0.5 },
  physics: {
    enabled: false,
    solver: "forceAtlas2Based",
    forceAtlas2Based: { gravitationalConstant: -45, centralGravity: 0.012, springLength: 40, springConstant: 0.2 },
    stabilization: { iterations: 300, updateInterval: 100, fit: false },
  },
};

/** The library's own markup, for a bold heading over some lines. */
function boxLabel(heading, lines) {
  // In a label that it wraps, the library shows "&lt;" as it is. An invisible character keeps text from being markup.
  const asText = (text) => text.replace(/[<&]/g, "$&\u2060").replace(/\s+/g, " ");
  return [`<b>${asText(heading)}</b>`, ...firstFew(lines).map(asText)].join("\n");
}

function statedRelation(fact) {
  return notableStatus(fact) ? `${fact.relation} (${fact.status})` : fact.relation;
}

/** A value as it is written on its owner, such as "has role (former): CEO, until: 2019". */
function valueLine(fact, statements) {
  const relation = statedRelation(fact);
  const line = fact.owner === fact.head ? `${relation}: ${fact.tail.name}` : `${fact.head.name} ${relation} this`;
  return [line, ...firstFew(qualifiersOf(statements))].join(", ");
}

class Picture {
  /** `onPick` gets the node or fact that is clicked or tapped, or nothing for the background. */
  constructor(onPick) {
    this.canvas = element("div", { className: "mrc-canvas" });
    const control = (symbol, name, action) => button(symbol, action, { title: name, "aria-label": name });
    this.element = element("div", { className: "mrc-picture" }, this.canvas);
    this.zoomButtons = element(
      "div",
      { className: "mrc-zoom" },
      control("+", "Zoom in", () => this.zoom(ZOOM_STEP)),
      control("−", "Zoom out", () => this.zoom(1 / ZOOM_STEP)),
      control("Fit", "Fit the picture", () => this.fit()),
    );
    this.content = { nodes: [], links: [] };
    this.arrows = [];
    this.items = new Map();
    this.positions = {};
    this.network = new vis.Network(this.canvas, {}, NETWORK_OPTIONS);
    Object.assign(this.canvas.firstChild, { tabIndex: -1, role: "img" });
    this.canvas.firstChild.ariaLabel = "The graph. The list of facts holds each of its edges.";

    this.network.on("click", ({ nodes, edges }) => onPick(this.items.get(nodes[0] ?? edges[0])));
    this.network.on("stabilizationIterationsDone", () => this.finishLayout());
    this.network.on("dragEnd", ({ nodes }) => nodes.length && this.finishDrag(this.items.get(nodes[0])));
    this.network.on("hoverNode", () => (this.canvas.style.cursor = "pointer"));
    this.network.on("blurNode", () => (this.canvas.style.cursor = ""));
    new ResizeObserver(() => this.fit()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw({ ...this.content }));
  }

  /** The next picture starts afresh. Otherwise whatever stays in it keeps its place, as far as it can. */
  forgetLayout() {
    this.positions = {};
  }

  /** The picture counts as busy until its next content is drawn. */
  awaitContent() {
    this.canvas.ariaBusy = this.awaitsContent = true;
  }

  /** `nodes` are `{node, lines, colour, unseen, central}`, and `links` are `{fact, lines}`. */
  draw(content) {
    this.content = content;
    this.awaitsContent = false;
    // The library cannot abandon a layout, so this content waits for its end.
    if (this.beingLaidOut) return;
    this.items.clear();
    const style = getComputedStyle(this.element);
    const palette = (name) => style.getPropertyValue(`--mrc-${name}`).trim();
    const boxes = [
      ...content.nodes.map((drawn) => this.nodeBox(drawn, palette)),
      ...content.links.map((drawn) => this.factBox(drawn, palette)),
    ];
    this.arrows = content.links.flatMap(({ fact }) => this.arrowHalves(fact, palette));
    const needsLayout = boxes.some(({ id }) => !this.positions[id]);
    for (const box of boxes) Object.assign(box, this.positions[box.id]);
    this.canvas.ariaBusy = true;
    this.drawnBoxes = new vis.DataSet(boxes);
    this.network.setData({ nodes: this.drawnBoxes, edges: this.arrows });
    if (!needsLayout) return this.settle(this.boxes());
    this.beingLaidOut = content;
    this.network.setOptions({ physics: { enabled: true } });
    this.network.stabilize();
  }

  nodeBox({ node, lines, colour, unseen, central }, palette) {
    this.items.set(node.id, node);
    const background = palette(`fill-${colour}`);
    const chosen = { background, border: palette("accent") };
    return {
      id: node.id,
      label: boxLabel(unseen ? `${node.name} (+${unseen})` : node.name, lines),
      margin: 7,
      borderWidth: central ? 3 : 1,
      color: { background, border: palette(central ? "text" : `line-${colour}`), highlight: chosen, hover: chosen },
      font: this.font(palette("text"), { size: 15, mod: "600" }),
    };
  }

  factBox({ fact, lines }, palette) {
    this.items.set(fact.id, fact);
    const background = palette("background");
    const chosen = { background, border: palette("accent") };
    return {
      id: fact.id,
      label: boxLabel(statedRelation(fact), lines),
      margin: 3,
      color: { background, border: palette("rule"), highlight: chosen, hover: chosen },
      font: this.font(palette(notableStatus(fact) ? "status" : "muted"), { size: 13, mod: "normal" }),
    };
  }

  font(color, heading) {
    const face = "system-ui, sans-serif";
    return { multi: "html", color, face, size: 12, bold: { color, face, ...heading } };
  }

  arrowHalves(fact, palette) {
    const color = { color: palette("arrow"), highlight: palette("accent"), hover: palette("accent") };
    const halves = [
      { id: `to ${fact.id}`, from: fact.head.id, to: fact.id },
      { id: `from ${fact.id}`, from: fact.id, to: fact.tail.id, arrows: { to: { enabled: true, scaleFactor: 0.6 } } },
    ];
    for (const { id } of halves) this.items.set(id, fact);
    return halves.map((half) => ({ ...half, color, dashes: notableStatus(fact) ? [5, 4] : false }));
  }

  /** Where each box is, and how large. */
  boxes() {
    // The library measures a label when it draws it.
    this.network.redraw();
    return this.drawnBoxes.getIds().map((id) => {
      const { left, right, top, bottom } = this.network.getBoundingBox(id);
      return { id, ...this.network.getPosition(id), width: right - left, height: bottom - top };
    });
  }

  finishLayout() {
    this.network.setOptions({ physics: { enabled: false } });
    const isOutdated = this.beingLaidOut !== this.content;
    this.beingLaidOut = null;
    if (isOutdated) return setTimeout(() => this.draw(this.content));
    // The layout is round, while names are wide and so are most screens.
    const shape = this.canvas.clientWidth / this.canvas.clientHeight || 1;
    const stretch = Math.sqrt(Math.min(Math.max(shape, 1), 2));
    this.settle(this.boxes().map((box) => ({ ...box, x: box.x * stretch, y: box.y / stretch })));
  }

  /** The labels of a dragged node's facts follow it. */
  finishDrag(dragged) {
    const boxes = new Map(this.boxes().map((box) => [box.id, box]));
    for (const { id, head, tail } of dragged.facts?.filter((fact) => boxes.has(fact.id)) ?? []) {
      for (const axis of ["x", "y"]) boxes.get(id)[axis] = (boxes.get(head.id)[axis] + boxes.get(tail.id)[axis]) / 2;
    }
    this.place([...boxes.values()]);
  }

  settle(boxes) {
    this.place(boxes);
    this.fit();
    this.canvas.ariaBusy = this.awaitsContent;
  }

  place(boxes) {
    const byId = new Map(boxes.map((box) => [box.id, box]));
    spaceOut(
      boxes,
      this.arrows.map(({ from, to }) => [byId.get(from), byId.get(to)]),
    );
    for (const { id, x, y } of boxes) this.positions[id] = { x, y };
    // All at once, since the library redraws the whole picture for each `moveNode`.
    this.drawnBoxes.update(boxes.map(({ id, x, y }) => ({ id, x, y })));
    this.select(this.selected);
  }

  /** Lights up a fact's arrow, or the node that it is written on, and brings it into view. */
  select(fact) {
    this.selected = fact;
    const id = fact?.owner?.id ?? fact?.id;
    if (!fact || this.items.get(id) !== (fact.owner ?? fact)) return this.network.unselectAll();
    this.network.setSelection({ nodes: [id], edges: fact.owner ? [] : [`to ${id}`, `from ${id}`] });
    const position = this.network.getPosition(id);
    const { x, y } = this.network.canvasToDOM(position);
    if (x < 0 || y < 0 || x > this.canvas.clientWidth || y > this.canvas.clientHeight)
      this.network.moveTo({ position });
  }

  fit() {
    if (!this.canvas.clientWidth) return;
    this.network.setSize("100%", "100%");
    this.network.redraw();
    this.network.fit({ maxZoomLevel: LARGEST_FITTED_SCALE });
  }

  zoom(factor) {
    this.network.moveTo({ scale: this.network.getScale() * factor });
  }
}
