// Splits a value into pieces of `{text, differs}`, by comparing it with a rival.

import { isContainer, stringify } from "../link/exact.js";
import { diffArrays } from "../vendor/diff/diff/array.js";

const MOST_EDITS = 400;
// Scripts without spaces are compared character by character.
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}\p{M}_]+(?:[.,:]\d+)*%?|\s+|./gsu;

/** The words of `text` that `other` lacks. Texts with little in common get no marks. */
export function textPieces(text, other) {
  const whole = [{ text, differs: false }];
  if (typeof other !== "string") return whole;
  const words = (each) => each.match(WORD) ?? [];
  const changes = diffArrays(words(other), words(text), { maxEditLength: MOST_EDITS });
  const pieces = [];
  let common = 0;
  for (const { value, added, removed } of changes ?? []) {
    if (removed) continue;
    const piece = value.join("");
    const last = pieces.at(-1);
    // A space between two changed words belongs to the change.
    const differs = piece.trim() ? added : Boolean(last?.differs);
    if (!differs) common += piece.length;
    if (last?.differs === differs) last.text += piece;
    else pieces.push({ text: piece, differs });
  }
  return common * 3 >= Math.min(text.length, other.length) && pieces.length ? pieces : whole;
}

/** Indented JSON, in which each member that `other` lacks or has otherwise is marked. */
export function jsonPieces(value, other) {
  const pieces = [];
  const add = (text, differs = false) => pieces.push({ text, differs });
  const compared = isContainer(other);
  (function write(part, rival, label, indent) {
    const keys = isContainer(part) ? Object.keys(part) : [];
    if (!keys.length) {
      const text = stringify(part);
      return add(label + text, compared && text !== stringify(rival));
    }
    const isList = Array.isArray(part);
    add(label + (isList ? "[" : "{"));
    (isList ? keys : keys.sort()).forEach((key, index) => {
      add(`${index ? "," : ""}\n${indent}  `);
      const has = isContainer(rival) && Object.hasOwn(rival, key);
      const name = isList ? "" : `${JSON.stringify(key)}: `;
      write(part[key], has ? rival[key] : undefined, name, `${indent}  `);
    });
    add(`\n${indent}${isList ? "]" : "}"}`);
  })(value, other, "", "");
  return pieces;
}
