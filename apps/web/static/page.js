// Joins the page's parts: the sources and labels on one side, and the explorer with its downloads on the other.

import { Labels } from "./labels.js";
import { keep, recall } from "./memory.js";
import * as server from "./server.js";
import { Sources } from "./sources.js";

const byId = (id) => document.getElementById(id);

const settings = await server.getSettings();
const sources = new Sources(settings.example, markIfOutdated);
const labels = new Labels(settings, markIfOutdated);
const explorer = MrcExplorer.mount(byId("explorer"), {
  threshold: recall("threshold") ?? settings.threshold,
  lowestThreshold: settings.lowestThreshold,
});
// What is shown: {records, explorer} from the server, and what was `asked` for it.
let result = null;
let running = null;

function asked() {
  return JSON.stringify([sources.documents, labels.schema]);
}

function markIfOutdated() {
  byId("outdated").hidden = !result || result.asked === asked();
}

function show(newResult) {
  result = newResult;
  explorer.setData(result?.explorer ?? null);
  byId("downloads").hidden = !result;
  byId("no-result").hidden = Boolean(result);
  markIfOutdated();
}

async function extract() {
  await sources.ready;
  if (!(await labels.readYaml())) {
    byId("as-yaml").open = true;
    throw new server.Problem("The schema cannot be used. The reason is under its YAML.");
  }
  if (sources.documents.length === 0) throw new server.Problem("Paste a text or add a file first.");
  const request = asked();
  const showProgress = (share) => share > 0 && (byId("progress").value = share);
  const answer = await server.extract(sources.documents, labels.schema, showProgress, running.signal);
  show({ ...answer, asked: request });
  keep("result", result);
}

/** On a narrow screen the result lies below the labels. */
function bringResultIntoView() {
  if (byId("result").offsetTop <= byId("inputs").offsetTop) return;
  byId("result").focus({ preventScroll: true });
  byId("result").scrollIntoView();
}

function showRunning() {
  byId("extract").disabled = running !== null;
  byId("stop").hidden = byId("progress").hidden = running === null;
  byId("progress").removeAttribute("value");
}

async function startExtraction() {
  if (running) return;
  running = new AbortController();
  showRunning();
  const succeeded = await server.showingProblems(byId("problem"), extract).finally(() => {
    running = null;
    showRunning();
  });
  if (succeeded) bringResultIntoView();
}

/** The threshold is read at the click, so a download holds what the explorer shows then. */
async function download(format, fileName) {
  const content = await server.download(result.records, explorer.threshold, format);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

for (const [format, { title, file_name }] of Object.entries(settings.downloads)) {
  const button = Object.assign(document.createElement("button"), { textContent: title });
  button.onclick = () => server.showingProblems(byId("download-problem"), () => download(format, file_name));
  byId("downloads").append(button);
}
byId("extract").onclick = startExtraction;
byId("extract-again").onclick = () => {
  // Progress and problems are shown beside the text.
  byId("source").scrollIntoView();
  startExtraction();
};
byId("stop").onclick = () => running?.abort();
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) startExtraction();
};
byId("explorer").addEventListener("thresholdchange", (event) => keep("threshold", event.detail.threshold));
server.watch((isThere) => (byId("offline").hidden = isThere));
show(recall("result"));
showRunning();
