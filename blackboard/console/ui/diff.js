// Splits a value into `{text, differs}` segments by comparing it with another value.

import { isContainer, stringify } from "../api/json.js";
import { diffArrays } from "../vendor/diff/diff/array.js";

const MAX_EDITS = 400;
// Scripts without spaces are compared character by character.
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}\p{M}_]+(?:[.,:]\d+)*%?|\s+|./gsu;

/** Marks the words of `text` that `other` lacks. Texts with little in common get no marks. */
export function diffText(text, other) {
  const unmarked = [{ text, differs: false }];
  if (typeof other !== "string") return unmarked;
  const words = (each) => each.match(WORD) ?? [];
  const changes = diffArrays(words(other), words(text), { maxEditLength: MAX_EDITS });
  const segments = [];
  let common = 0;
  for (const { value, added, removed } of changes ?? []) {
    if (removed) continue;
    const segment = value.join("");
    const last = segments.at(-1);
    // A space between two changed words belongs to the change.
    const differs = segment.trim() ? added : Boolean(last?.differs);
    if (!differs) common += segment.length;
    if (last?.differs === differs) last.text += segment;
    else segments.push({ text: segment, differs });
  }
  const isAlike = (shared) => shared * 3 >= Math.min(text.length, other.length);
  if (isAlike(common) && segments.length) return segments;
  // One long word, such as a URL, or too many edits: all that follows the common start is marked.
  const start = commonStart(text, other);
  if (!isAlike(start) || start === text.length) return unmarked;
  return [
    { text: text.slice(0, start), differs: false },
    { text: text.slice(start), differs: true },
  ];
}

/** The length of what both texts begin with. It never ends within a surrogate pair. */
export function commonStart(text, other) {
  let at = 0;
  while (at < text.length && text[at] === other[at]) at++;
  return /[\ud800-\udbff]/.test(text[at - 1] ?? "") ? at - 1 : at;
}

/** Indented JSON, in which each member that is missing or different in `other` is marked. */
export function diffJson(value, other) {
  const segments = [];
  const add = (text, differs = false) => segments.push({ text, differs });
  const compared = isContainer(other);
  (function write(part, otherPart, label, indent) {
    const keys = isContainer(part) ? Object.keys(part) : [];
    if (!keys.length) {
      const text = stringify(part);
      return add(label + text, compared && text !== stringify(otherPart));
    }
    const isList = Array.isArray(part);
    add(label + (isList ? "[" : "{"));
    (isList ? keys : keys.sort()).forEach((key, index) => {
      add(`${index ? "," : ""}\n${indent}  `);
      const has = isContainer(otherPart) && Object.hasOwn(otherPart, key);
      const name = isList ? "" : `${JSON.stringify(key)}: `;
      write(part[key], has ? otherPart[key] : undefined, name, `${indent}  `);
    });
    add(`\n${indent}${isList ? "]" : "}"}`);
  })(value, other, "", "");
  return segments;
}
