// What there is to read: the text in the box, and the documents of the files that were added.

import { keep, recall } from "./memory.js";
import { readFile, showingProblems } from "./server.js";

const byId = (id) => document.getElementById(id);
const count = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export class Sources {
  // Each is {name}, and once the server has read it {documents, texts, characters} and messages on what is `unread`.
  #files = recall("files") ?? [];
  #reading = Promise.resolve();
  #example;
  #onChange;

  constructor(example, onChange) {
    this.#example = example;
    this.#onChange = onChange;
    byId("text").value = recall("text") ?? example;
    byId("text").oninput = () => this.#changed();
    this.#showFiles();

    const picker = byId("file-picker");
    byId("choose-files").onclick = () => picker.click();
    picker.onchange = () => {
      this.#add([...picker.files]);
      picker.value = "";
    };
    this.#takeDrops();
  }

  /** The records to extract from, each as a string of JSON. */
  get documents() {
    const text = byId("text").value;
    return [...(text.trim() ? [JSON.stringify({ text })] : []), ...this.#files.flatMap((file) => file.documents ?? [])];
  }

  /** Resolves once every added file has been read. */
  get ready() {
    return this.#reading;
  }

  /** The whole window takes them, since a browser would otherwise leave the page to show a file that missed. */
  #takeDrops() {
    const highlight = (on) => document.body.classList.toggle("dropping", on);
    window.ondragover = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      highlight(true);
    };
    window.ondragleave = () => highlight(false);
    window.ondrop = (event) => {
      highlight(false);
      if (event.dataTransfer.files.length === 0) return;
      event.preventDefault();
      this.#add([...event.dataTransfer.files]);
    };
  }

  #add(files) {
    // The example's invented facts should not end up among the user's.
    if (byId("text").value === this.#example) byId("text").value = "";
    for (const file of files) {
      const entry = { name: file.name };
      this.#files.push(entry);
      this.#reading = this.#reading.then(async () => {
        const problem = document.createElement("p");
        const isRead = await showingProblems(problem, async () => Object.assign(entry, await readFile(file)));
        if (!isRead) Object.assign(entry, { documents: [], texts: 0, characters: 0, unread: [problem.textContent] });
        this.#filesChanged();
      });
    }
    this.#filesChanged();
  }

  #filesChanged() {
    this.#showFiles();
    keep(
      "files",
      this.#files.filter((file) => file.documents),
    );
    this.#changed();
  }

  #changed() {
    const text = byId("text").value;
    // The text matters most, so what can be made again gives up its room.
    for (const other of ["result", "files"]) if (!keep("text", text)) keep(other, null);
    this.#onChange();
  }

  #showFiles() {
    byId("files").replaceChildren(...this.#files.map((file) => this.#listItem(file)));
  }

  #listItem(file) {
    const [item, name, remove, state, unread] = ["li", "b", "button", "p", "p"].map((t) => document.createElement(t));
    name.textContent = file.name;
    state.className = "note";
    state.textContent = file.documents
      ? `${count(file.texts, "text")}, ${count(file.characters, "character")}`
      : "reading…";
    state.hidden = file.texts === 0 && file.unread.length > 0;
    unread.className = "problem";
    const [first = "", ...others] = file.unread ?? [];
    unread.textContent = others.length ? `${first} (and ${others.length} more)` : first;
    remove.textContent = "Remove";
    remove.className = "link";
    remove.setAttribute("aria-label", `Remove ${file.name}`);
    remove.onclick = () => {
      this.#files = this.#files.filter((other) => other !== file);
      this.#filesChanged();
    };
    item.append(name, remove, state, unread);
    return item;
  }
}
