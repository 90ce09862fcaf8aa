// Agents' values, texts and evidence. All of it is shown as text.

import { isContainer, stringify } from "../link/exact.js";
import { jsonPieces, textPieces } from "./differences.js";
import { count, cut, number } from "./format.js";
import { classes, html, useMemo, useState } from "./html.js";
import { Icon } from "./marks.js";

const SHORT_CHARS = 32;
const FOLDED_CHARS = 700;
const KEPT_AROUND = 80;
const FOLDED_ITEMS = 4;
// Control characters, and those that hide or reorder the text around them.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g;
const READS_AS_JSON = /^(?:true|false|null|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|["[{].*["\]}])$/s;

const visible = (text) =>
  text.replace(UNSEEN, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Text that needs no quotes: "7" does, to tell it from 7. */
const isBare = (value) =>
  typeof value === "string" && value !== "" && value === value.trim() && !READS_AS_JSON.test(value);

/** A value on one line. */
export const brief = (value, most = 80) =>
  visible(cut(isBare(value) ? value : stringify(value), most));

export function Brief({ value, most }) {
  return html`<bdi class=${classes(!isBare(value) && "mono")}>${brief(value, most)}</bdi>`;
}

/** A value on one line. Of an object or a long text, only what tells it from `against`. */
export function Gist({ value, against }) {
  const isLong = isBare(value) && value.length > SHORT_CHARS && value.length < FOLDED_CHARS;
  let pieces = isLong ? textPieces(value, against) : [];
  if (isContainer(value)) pieces = jsonPieces(value, against);
  const own = pieces.filter(({ differs }) => differs).map(({ text }) => text.trim());
  if (!own.length) return html`<${Brief} value=${value} />`;
  const text = isLong
    ? `${pieces[0].differs ? "" : "… "}${own.join(" … ")}`
    : `{… ${own.join(", ")}}`;
  return html`<bdi class=${classes(!isLong && "mono")}>${visible(cut(text, 80))}</bdi>`;
}

/** Shortens long stretches, but never drops what differs while there is room for it. */
function folded(pieces) {
  const anyDiffers = pieces.some((piece) => piece.differs);
  const merged = [];
  for (const { text, differs } of pieces) {
    if (merged.at(-1)?.differs === differs) merged.at(-1).text += text;
    else merged.push({ text, differs });
  }
  let room = FOLDED_CHARS;
  return merged.flatMap(({ text, differs }) => {
    if (room <= 1) return [];
    if (anyDiffers && !differs && text.length > KEPT_AROUND * 2.5) {
      text = `${text.slice(0, KEPT_AROUND)} … ${text.slice(-KEPT_AROUND)}`;
    }
    text = cut(text, room);
    room -= text.length;
    return [{ text, differs }];
  });
}

function Pieces({ pieces, kind }) {
  const [whole, setWhole] = useState(false);
  const length = pieces.reduce((sum, { text }) => sum + text.length, 0);
  const isLong = length > FOLDED_CHARS;
  return html`<div class=${kind}>
    <div dir="auto">
      ${(isLong && !whole ? folded(pieces) : pieces).map(({ text, differs }) =>
        differs ? html`<mark>${visible(text)}</mark>` : visible(text),
      )}
    </div>
    ${
      isLong &&
      html`<button type="button" class="more" onClick=${() => setWhole(!whole)}>
      ${whole ? "Show less" : `Show all ${count(length, "character")}`}
    </button>`
    }
  </div>`;
}

/** A whole value. Where it is an object or a long text, what differs from `against` is marked. */
export function Value({ value, against }) {
  const identity = stringify([value, against ?? null]);
  const [kind, pieces] = useMemo(() => {
    if (isContainer(value)) return ["value json", jsonPieces(value, against)];
    const text = isBare(value) ? value : stringify(value);
    const face = isBare(value) ? "value" : "value mono";
    if (text.length <= SHORT_CHARS) return [`${face} short`, [{ text, differs: false }]];
    return [face, textPieces(text, against)];
  }, [identity]);
  return html`<${Pieces} kind=${kind} pieces=${pieces} />`;
}

/** A value to decide on. An object's members are set out as a form would be. */
export function Details({ value }) {
  const members = isContainer(value) && !Array.isArray(value) ? Object.entries(value) : [];
  if (!members.length) return html`<${Value} value=${value} />`;
  return html`
    <dl class="members">
      ${members.map(
        ([name, member]) => html`
          <dt>${visible(name)}</dt>
          <dd><${Value} value=${member} /></dd>
        `,
      )}
    </dl>
  `;
}

export function Prose({ text, kind = "prose" }) {
  return html`<${Pieces} kind=${kind} pieces=${[{ text, differs: false }]} />`;
}

/** The address that a piece of evidence is, if it is plainly one of the web. */
function webAddress(item) {
  if (typeof item !== "string" || !/^https?:\/\/\S+$/i.test(item)) return null;
  try {
    const address = new URL(item);
    // "https://grafana.example@elsewhere" reads as one site and leads to another.
    return address.username || address.password ? null : address;
  } catch {
    return null;
  }
}

function EvidenceItem({ item }) {
  const address = webAddress(item);
  if (!address) return html`<span class="chip"><${Brief} value=${item} most=${400} /></span>`;
  const shown = address.href.slice(address.protocol.length + 2).replace(/\/$/, "");
  return html`<a
    class="chip link"
    href=${address.href}
    title=${address.href}
    target="_blank"
    rel="noopener noreferrer"
  >
    <${Icon} name="external-link" /><span class="clip">${cut(shown, 200)}</span>
  </a>`;
}

export function Evidence({ items }) {
  const [whole, setWhole] = useState(false);
  if (!items.length) return null;
  const shown = whole ? items : items.slice(0, FOLDED_ITEMS);
  return html`<div class="chips">
    ${shown.map((item) => html`<${EvidenceItem} item=${item} />`)}
    ${
      shown.length < items.length &&
      html`<button type="button" class="more" onClick=${() => setWhole(true)}>
      ${number(items.length - shown.length)} more
    </button>`
    }
  </div>`;
}
