// Turns what a person types into a label. The model asks a question of each name in the text, in the place of
// {head}. The page writes that place as X.

import { Problem } from "./server.js";

const QUESTION = /[?？]$|^(who|whom|whose|what|which|where|when|why|how)\b/i;
const LABELLED = /^([^=]+?) ?= ?(.+)$/;
const PLACE = /\{head\}|(?<![\p{L}\d-])[Xx](?![\p{L}\d-])/u;
// Words with a capital letter, past the question's first word.
const NAME = /(?<=\s)\p{Lu}[\p{L}\d&-]*(?:\s+\p{Lu}[\p{L}\d&-]*)*/gu;

export function withX(wording) {
  return wording.replaceAll("{head}", "X");
}

/** A relation's {label, settings} for a plain name such as "supplier", a question, or "name = question". */
export function relationFor(typed) {
  const [, label, question = typed] = typed.match(LABELLED) ?? [];
  if (!label && !QUESTION.test(question) && !PLACE.test(question)) return { label: typed, settings: {} };
  const wording = question.replace(PLACE.test(question) ? PLACE : onlyName(question), "{head}");
  return { label: label ?? withX(wording), settings: { questions: [wording] } };
}

function onlyName(question) {
  // "CEO" in "Who is the CEO of Norvane?" is hardly the name.
  const names = question.match(NAME) ?? [];
  const likely = names.length > 1 ? names.filter((name) => name !== name.toUpperCase()) : names;
  if (likely.length === 1) return likely[0];
  throw new Problem("A question is asked of every name in the text. Write X in the name's place: Whom did X sue?");
}
