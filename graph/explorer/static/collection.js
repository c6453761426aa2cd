// The data, and which of it a view shows. Nothing here touches the page.
//
// A view is `{}` for everything, `{source}` for one document, or `{centres}` for the neighbourhoods of some nodes.

// The status of a fact that has none.
const CURRENT = "current";
// So many types have a colour of their own in explorer.css. Values and any further types are grey.
const TYPE_COLOURS = 8;
const USUAL_TYPES = ["person", "organization", "location", "other"];
// How many facts a picture starts with: all of an ordinary article, and otherwise as many as stay readable.
const DRAWN_OF_DOCUMENT = 120;
const DRAWN_OF_NODE = 20;
const DRAWN_OF_ALL = 30;

/** A text as people type it: without case, accents and full stops. */
function asTyped(text) {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}.]/gu, "")
    .toLowerCase();
}

function byDescending(...measures) {
  return (one, other) => {
    for (const measure of measures) if (measure(one) !== measure(other)) return measure(other) - measure(one);
    return 0;
  };
}

class Collection {
  /** `data` comes from `explorer_data`. Its indexes become references here, and it is left as it was. */
  constructor(data) {
    this.nodes = data.nodes.map((node, index) => ({ ...node, id: `node ${index}`, facts: [] }));
    this.sources = data.documents.map((source) => ({ ...source, facts: new Set() }));
    this.facts = data.facts.map((stated, index) => {
      const fact = { ...stated, id: `fact ${index}`, head: this.nodes[stated.head], tail: this.nodes[stated.tail] };
      fact.statements = stated.statements.map((each) => ({ ...each, source: this.sources[each.document] }));
      // A title, date or amount is written on the node that it describes. Any other fact is a link.
      if (fact.head.value !== fact.tail.value) fact.owner = fact.tail.value ? fact.head : fact.tail;
      for (const node of new Set([fact.head, fact.tail])) node.facts.push(fact);
      for (const { source } of fact.statements) source.facts.add(fact);
      return fact;
    });
    // The usual types keep their colours from one text to the next.
    const types = new Set(data.types);
    this.colouredTypes = USUAL_TYPES.map((type) => (types.delete(type) ? type : null));
    for (const type of types) {
      const free = this.colouredTypes.indexOf(null);
      this.colouredTypes[free < 0 ? this.colouredTypes.length : free] = type;
    }
  }

  /** The number of a type's colour, or 0 for grey. */
  colourOf(type) {
    const number = type ? this.colouredTypes.indexOf(type) + 1 : 0;
    return number <= TYPE_COLOURS ? number : 0;
  }

  /** Gives each fact its `shown` statements, and what follows from those alone. An empty filter keeps all. */
  filter({ relation, status, threshold }) {
    for (const fact of this.facts) {
      const wanted = (!relation || fact.relation === relation) && (!status || (fact.status ?? CURRENT) === status);
      fact.shown = wanted ? fact.statements.filter(({ score }) => score == null || score >= threshold) : [];
      fact.documents = new Set(fact.shown.map(({ source }) => source)).size;
      fact.score = fact.shown.reduce((best, { score }) => (score == null ? best : Math.max(best, score)), null);
    }
    for (const node of this.nodes) {
      node.shown = node.facts.filter((fact) => fact.shown.length);
      node.links = node.shown.filter((fact) => !fact.owner).length;
    }
  }

  /** The facts of a view in the order of its list, and the first of them, which its picture starts with. */
  factsOf({ source, centres }, magnitude) {
    if (source) {
      const firstPlace = (fact) => fact.shown.find((each) => each.source === source)?.sentence[0];
      const places = new Map([...source.facts].map((fact) => [fact, firstPlace(fact)]));
      const listed = [...source.facts].filter((fact) => places.get(fact) !== undefined);
      listed.sort((one, other) => places.get(one) - places.get(other));
      return { listed, drawn: listed.slice(0, DRAWN_OF_DOCUMENT * magnitude) };
    }
    // Facts that many documents state come first, then those between well-connected nodes.
    const weight = byDescending(
      (fact) => (fact.owner ? 0 : 1),
      (fact) => fact.documents,
      (fact) => Math.min(fact.head.links, fact.tail.links),
      (fact) => fact.score,
    );
    const groups = centres?.map((node) => node.shown).reverse() ?? [this.facts.filter((fact) => fact.shown.length)];
    const ranked = groups.map((facts) => [...facts].sort(weight));
    const limit = (centres ? DRAWN_OF_NODE : DRAWN_OF_ALL) * magnitude;
    return {
      listed: [...new Set(ranked.flat())],
      drawn: [...new Set(ranked.flatMap((facts) => facts.slice(0, limit)))],
    };
  }

  /** The nodes and documents that hold all the words of a query. A name that is just those words comes first. */
  search(query) {
    const words = asTyped(query).split(/\s+/).filter(Boolean);
    const holdsAll = (text) => words.every((word) => text.includes(word));
    const nodes = this.nodes.filter((node) => {
      node.typed ??= [node.name, ...node.names].map(asTyped);
      return node.facts.length && node.typed.some(holdsAll);
    });
    const sources = this.sources.filter((source) =>
      holdsAll((source.typed ??= asTyped(`${source.name} ${source.id ?? ""} ${source.text}`))),
    );
    const isExact = (node) => Number(node.typed.includes(words.join(" ")));
    return { nodes: nodes.sort(byDescending(isExact, (node) => node.shown.length)), sources };
  }
}

/** "since: 2019" for each qualifier of these statements, once. */
function qualifiersOf(statements) {
  const written = statements.flatMap(({ qualifiers = {} }) =>
    Object.entries(qualifiers).map((pair) => pair.join(": ")),
  );
  return [...new Set(written)];
}

/** A former or planned fact must never look like a plain one. */
function notableStatus(fact) {
  return fact.status && fact.status !== CURRENT ? fact.status : "";
}
