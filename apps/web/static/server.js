// The page's requests. Addresses are relative, so that the page also works under a proxy's prefix.

const SECONDS_BETWEEN_CHECKS = 3;

/** An error whose message is meant for the user. */
export class Problem extends Error {}

/** Run `work`, and show in `element` the problem that it meets, if any. Resolves to whether it met none. */
export async function showingProblems(element, work) {
  element.textContent = "";
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof Problem) element.textContent = error.message;
    else if (error.name !== "AbortError") throw error;
    return false;
  }
}

/** Browsers report a refused or broken connection as a TypeError. */
async function overNetwork(promise) {
  try {
    return await promise;
  } catch (error) {
    throw error instanceof TypeError ? new Problem("The connection to the server was lost. Try again.") : error;
  }
}

async function request(address, options) {
  const response = await overNetwork(fetch(address, options));
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const refusal = await response.json().catch(() => ({}));
  throw new Problem(refusal.error ?? `The server answered with status ${response.status}.`);
}

function post(address, content, signal) {
  return request(address, { method: "POST", body: JSON.stringify(content), signal });
}

export async function getSettings() {
  return overNetwork((await request("page/settings")).json());
}

/** The schema that YAML or JSON states, as {entities: {label: settings}, relations: {label: settings}}. */
export async function checkSchema(yaml) {
  return overNetwork((await post("page/schema", { yaml })).json());
}

export async function readFile(file) {
  // A dropped folder looks like a file until it is read.
  const body = await file.arrayBuffer().catch(() => {
    throw new Problem(`${file.name} cannot be read. If it is a folder, drop the files in it.`);
  });
  const response = await request(`page/documents?${new URLSearchParams({ name: file.name })}`, {
    method: "POST",
    body,
  });
  return overNetwork(response.json());
}

/** Resolves to {records, explorer}, and meanwhile calls `onProgress` with the share that is done. */
export async function extract(documents, schema, onProgress, signal) {
  const response = await post("page/extract", { documents, schema }, signal);
  for await (const line of linesOf(response)) {
    const message = JSON.parse(line);
    if ("error" in message) throw new Problem(message.error);
    if ("records" in message) return message;
    onProgress(message.progress);
  }
  throw new Problem("The server stopped before it was done. Try again.");
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await overNetwork(reader.read());
    if (done) return;
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines;
  }
}

export async function download(records, threshold, format) {
  return overNetwork((await post("page/download", { records, threshold, format })).blob());
}

/** Call `onAnswer` every few seconds with whether the server is there. */
export function watch(onAnswer) {
  setInterval(async () => {
    if (document.hidden) return;
    const response = await fetch("health", { cache: "no-store" }).catch(() => null);
    onAnswer(response?.ok ?? false);
  }, SECONDS_BETWEEN_CHECKS * 1000);
}
