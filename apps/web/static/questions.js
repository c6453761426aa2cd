// Turns what a person types into a label. The model asks a question of each name in the text, in the place of
// {head}. The page writes that place as X.

import { Problem } from "./server.js";

const QUESTION = /[?？]$|^(who|whom|whose|what|which|where|when|why|how)\b/i;
const PLACE = /\{head\}|(?<![\p{L}\d-])[Xx](?![\p{L}\d-])/u;
// Words with a capital letter, past the question's first word.
const NAME = /(?<=\s)\p{Lu}[\p{L}\d&-]*(?:\s+\p{Lu}[\p{L}\d&-]*)*/gu;

export function withX(wording) {
  return wording.replaceAll("{head}", "X");
}

/** A relation's {label, settings} for a plain name such as "supplier", or for a question. */
export function relationFor(typed) {
  if (!QUESTION.test(typed) && !PLACE.test(typed)) return { label: typed, settings: {} };
  const wording = typed.replace(PLACE.test(typed) ? PLACE : onlyName(typed), "{head}");
  return { label: withX(wording), settings: { questions: [wording] } };
}

function onlyName(question) {
  // "CEO" in "Who is the CEO of Norvane?" is hardly the name.
  const names = question.match(NAME) ?? [];
  const likely = names.length > 1 ? names.filter((name) => name !== name.toUpperCase()) : names;
  if (likely.length === 1) return likely[0];
  throw new Problem("A question is asked of every name in the text. Write X in the name's place: Whom did X sue?");
}
