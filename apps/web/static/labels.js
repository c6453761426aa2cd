// The choice of labels. The chips and the YAML are two views of one choice.

import { keep, recall } from "./memory.js";
import { relationFor, withX } from "./questions.js";
import { checkSchema, Problem, showingProblems } from "./server.js";

const SECTIONS = ["entities", "relations"];
const PLAIN_IN_YAML = /^(?!(yes|no|on|off|true|false|null)$)[a-z][\w ]*\w$/i;

const byId = (id) => document.getElementById(id);

/** A schema as a Map from label to settings for each section, since a label may be any word, "constructor" too. */
function toMaps(schema) {
  return Object.fromEntries(SECTIONS.map((section) => [section, new Map(Object.entries(schema[section] ?? {}))]));
}

function sameLabels(some, others) {
  const written = (labels, label) => JSON.stringify(labels.get(label));
  return some.size === others.size && [...some.keys()].every((l) => written(some, l) === written(others, l));
}

function toYaml(schema) {
  let yaml = "";
  for (const [section, labels] of Object.entries(schema)) {
    yaml += `${section}:\n`;
    for (const [label, settings] of Object.entries(labels)) {
      // JSON is YAML too, which spares the page a YAML writer.
      const key = PLAIN_IN_YAML.test(label) ? label : JSON.stringify(label);
      yaml += Object.keys(settings).length ? `  ${key}: ${JSON.stringify(settings)}\n` : `  ${key}:\n`;
    }
  }
  return yaml;
}

export class Labels {
  #trained;
  #usual;
  #chosen;
  // Every label that has a chip in the main lists, chosen or not, with its settings.
  #offered;
  #onChange;
  // The YAML that the present choice came from or gave.
  #yaml = "";

  constructor(settings, onChange) {
    this.#trained = toMaps(settings.trained);
    this.#usual = toMaps(settings.chosen);
    this.#offered = toMaps(settings.chosen);
    this.#onChange = onChange;
    // A choice made for another model's labels would mean nothing here.
    const earlier = recall("labels");
    this.#choose(earlier?.usual === this.#usualKey ? earlier.schema : settings.chosen);
    this.#show();

    for (const id of ["add-relation", "add-entity"]) byId(id).hidden = !settings.answersNewLabels;
    this.#addFrom(byId("add-relation"), "relations", relationFor);
    this.#addFrom(byId("add-entity"), "entities", (label) => ({ label, settings: {} }));
    byId("no-relations").onclick = () => this.#change(() => this.#chosen.relations.clear());
    byId("reset-labels").onclick = () => this.#change(() => this.#choose(settings.chosen));
    byId("yaml").onchange = () => this.readYaml();
  }

  /** The schema to send, or null for the server's own. */
  get schema() {
    return SECTIONS.every((section) => sameLabels(this.#chosen[section], this.#usual[section])) ? null : this.#stated();
  }

  /** Take over what was typed as YAML. Resolves to whether it is a schema. */
  readYaml() {
    const typed = byId("yaml").value;
    return showingProblems(byId("yaml-problem"), async () => {
      if (typed === this.#yaml) return;
      const schema = await checkSchema(typed);
      // A chip may have been clicked in the meantime, and the later choice stands.
      if (typed === byId("yaml").value) this.#change(() => this.#choose(schema), typed);
    });
  }

  get #usualKey() {
    return JSON.stringify(SECTIONS.map((section) => [...this.#usual[section]]));
  }

  #stated(chosen = this.#chosen) {
    const relations = Object.fromEntries([...chosen.relations].filter(([label]) => this.#canBeFound(label, chosen)));
    // Without a list of types, the answer to a new question may be any phrase.
    if (sameLabels(chosen.entities, this.#allTypes())) return { relations };
    return { entities: Object.fromEntries(chosen.entities), relations };
  }

  /** A trained relation needs one of its types of head and one of its types of tail. A new type fits anywhere. */
  #canBeFound(label, chosen = this.#chosen) {
    const relation = this.#trained.relations.get(label);
    if (!relation || [...chosen.entities.keys()].some((type) => !this.#trained.entities.has(type))) return true;
    const stated = { ...relation, ...chosen.relations.get(label) };
    const fits = (types) => [types].flat().some((type) => type === null || chosen.entities.has(type));
    return fits(stated.head) && fits(stated.tail);
  }

  #choose(schema) {
    this.#chosen = toMaps(schema);
    if (!schema.entities) this.#chosen.entities = this.#allTypes();
  }

  #allTypes() {
    return new Map([...this.#trained.entities.keys()].map((type) => [type, {}]));
  }

  #change(edit, yaml) {
    edit();
    for (const note of document.querySelectorAll(".add .note")) note.textContent = "";
    this.#show(yaml);
    keep("labels", { usual: this.#usualKey, schema: this.#stated() });
    this.#onChange();
  }

  #addFrom(form, section, labelFor) {
    const [field, note] = [form.querySelector("input"), form.querySelector(".note")];
    form.onsubmit = async (event) => {
      event.preventDefault();
      const typed = field.value.trim().replace(/\s+/g, " ");
      if (!typed) return;
      const added = await showingProblems(note, async () => {
        const { label, settings } = this.#known(section, typed) ?? labelFor(typed);
        const tried = { ...this.#chosen, [section]: new Map(this.#chosen[section]).set(label, settings) };
        if (section === "relations" && !this.#canBeFound(label, tried)) throw new Problem(this.#needs(label));
        await checkSchema(JSON.stringify(this.#stated(tried)));
        this.#change(() => this.#chosen[section].set(label, settings));
        field.value = "";
        note.textContent = `Added “${label}”.${settings.questions ? " X stands for each name in the text." : ""}`;
      });
      note.classList.toggle("problem", !added);
    };
  }

  /** The trained label that has this name or question. */
  #known(section, typed) {
    for (const [label, { questions }] of this.#trained[section]) {
      const names = [label, ...questions.map(withX)];
      if (names.some((name) => name.toLowerCase() === withX(typed).toLowerCase())) return { label, settings: {} };
    }
    return null;
  }

  #needs(label) {
    const { head, tail } = this.#trained.relations.get(label);
    const either = (types) => types.map((type) => type ?? "any phrase").join(" or ");
    return `“${label}” leads from ${either(head)} to ${either(tail)}. Choose those types first.`;
  }

  #show(yaml = toYaml(this.#stated())) {
    const focused = document.activeElement.dataset?.chip;
    for (const section of SECTIONS) {
      for (const [label, settings] of this.#chosen[section]) this.#offered[section].set(label, settings);
    }
    const unoffered = (section) => [...this.#trained[section].keys()].filter((l) => !this.#offered[section].has(l));
    const chips = (section, labels) => labels.map((label) => this.#chip(section, label));
    byId("entities").replaceChildren(
      ...chips("entities", [...this.#offered.entities.keys(), ...unoffered("entities")]),
    );
    byId("relations").replaceChildren(...chips("relations", [...this.#offered.relations.keys()]));
    byId("more-relations").replaceChildren(...chips("relations", unoffered("relations")));
    byId("more").hidden = unoffered("relations").length === 0;
    if (focused) document.querySelector(`[data-chip="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });

    this.#yaml = byId("yaml").value = yaml;
    byId("yaml-problem").textContent = "";
  }

  #chip(section, label) {
    const chosen = this.#chosen[section];
    const settings = this.#offered[section].get(label) ?? {};
    const question = [settings.questions ?? this.#trained[section].get(label)?.questions ?? []].flat()[0];
    const chip = document.createElement("button");
    chip.textContent = withX(label);
    chip.dataset.chip = `${section} ${label}`;
    chip.disabled = section === "relations" && !this.#canBeFound(label);
    chip.title = chip.disabled ? this.#needs(label) : withX(question ?? "");
    chip.setAttribute("aria-pressed", chosen.has(label) && !chip.disabled);
    chip.onclick = () => this.#change(() => chosen.delete(label) || chosen.set(label, settings));
    return chip;
  }
}
