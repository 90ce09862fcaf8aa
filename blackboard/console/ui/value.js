// Agents' values, texts and evidence. All of it is shown as text.

import { isContainer, stringify } from "../api/json.js";
import { commonStart, diffJson, diffText } from "./diff.js";
import { count, number, truncate } from "./format.js";
import { classes, html, useMemo, useState } from "./html.js";
import { Icon } from "./indicators.js";

const SHORT_CHARS = 32;
const MAX_COLLAPSED_CHARS = 700;
const MAX_DIFF_CHARS = 24;
const LEAD_IN_CHARS = 10;
const CONTEXT_CHARS = 80;
const MAX_COLLAPSED_ITEMS = 4;
// Control characters, and those that hide or reorder the text around them.
const INVISIBLE_CHARS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g;
const LOOKS_LIKE_JSON = /^(?:true|false|null|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|["[{].*["\]}])$/s;

const escapeInvisible = (text) =>
  text.replace(INVISIBLE_CHARS, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Text that needs no quotes: "7" does, to tell it from 7. */
const isBare = (value) =>
  typeof value === "string" &&
  value !== "" &&
  value === value.trim() &&
  !LOOKS_LIKE_JSON.test(value);

const textOf = (value) => (isBare(value) ? value : stringify(value));

/** A value on one line. A long start that it shares with another of `among` is left out. */
export function shortText(value, maxLength = 80, among = []) {
  const text = textOf(value);
  const others = among.map(textOf).filter((other) => other !== text);
  const shared = Math.max(0, ...others.map((other) => commonStart(text, other)));
  const isCut = text.length > maxLength && shared > maxLength / 2;
  const shown = isCut ? `…${text.slice(shared - LEAD_IN_CHARS).toWellFormed()}` : text;
  return escapeInvisible(truncate(shown, maxLength));
}

export function ShortValue({ value, maxLength, among }) {
  return html`<bdi class=${classes(!isBare(value) && "mono")}>${shortText(value, maxLength, among)}</bdi>`;
}

export function Quoted({ value, among }) {
  return html`<strong><${ShortValue} value=${value} maxLength=${60} among=${among} /></strong>`;
}

export const quotedList = (values) =>
  values.map((value, at) => html`${at > 0 && ", "}<${Quoted} value=${value} among=${values} />`);

/** A value on one line. For an object or a long text, only what differs from `against`. */
export function ShortDiff({ value, against }) {
  const isLong = isBare(value) && value.length > SHORT_CHARS && value.length < MAX_COLLAPSED_CHARS;
  let segments = isLong ? diffText(value, against) : [];
  if (isContainer(value)) segments = diffJson(value, against);
  const own = segments.filter(({ differs }) => differs).map(({ text }) => text.trim());
  if (!own.length || own[0].length > MAX_DIFF_CHARS) {
    const among = against === undefined ? [] : [against];
    const isAlike =
      among.length > 0 && commonStart(textOf(value), textOf(against)) > SHORT_CHARS / 2;
    if (isAlike || !own.length) {
      return html`<${ShortValue} value=${value} maxLength=${isAlike ? SHORT_CHARS : 80} among=${among} />`;
    }
  }
  const text = isLong
    ? `${segments[0].differs ? "" : "… "}${own.join(" … ")}`
    : `{… ${own.join(", ")}}`;
  return html`<bdi class=${classes(!isLong && "mono")}>${escapeInvisible(truncate(text, 80))}</bdi>`;
}

/** Shortens long stretches, but never drops what differs while there is room for it. */
function collapse(segments) {
  const anyDiffers = segments.some((segment) => segment.differs);
  const merged = [];
  for (const { text, differs } of segments) {
    if (merged.at(-1)?.differs === differs) merged.at(-1).text += text;
    else merged.push({ text, differs });
  }
  let remaining = MAX_COLLAPSED_CHARS;
  return merged.flatMap(({ text, differs }) => {
    if (remaining <= 1) return [];
    if (anyDiffers && !differs && text.length > CONTEXT_CHARS * 2.5) {
      text = `${text.slice(0, CONTEXT_CHARS)} … ${text.slice(-CONTEXT_CHARS)}`;
    }
    text = truncate(text, remaining);
    remaining -= text.length;
    return [{ text, differs }];
  });
}

function Segments({ segments, kind }) {
  const [expanded, setExpanded] = useState(false);
  const length = segments.reduce((sum, { text }) => sum + text.length, 0);
  const isLong = length > MAX_COLLAPSED_CHARS;
  return html`<div class=${kind}>
    <div dir="auto">
      ${(isLong && !expanded ? collapse(segments) : segments).map(({ text, differs }) =>
        differs ? html`<mark>${escapeInvisible(text)}</mark>` : escapeInvisible(text),
      )}
    </div>
    ${
      isLong &&
      html`<button type="button" class="more" onClick=${() => setExpanded(!expanded)}>
      ${expanded ? "Show less" : `Show all ${count(length, "character")}`}
    </button>`
    }
  </div>`;
}

/** A whole value. Where it is an object or a long text, what differs from `against` is marked. */
export function Value({ value, against }) {
  const identity = stringify([value, against ?? null]);
  const [kind, segments] = useMemo(() => {
    if (isContainer(value)) return ["value json", diffJson(value, against)];
    const text = textOf(value);
    const fontClass = isBare(value) ? "value" : "value mono";
    if (text.length <= SHORT_CHARS) return [`${fontClass} short`, [{ text, differs: false }]];
    return [fontClass, diffText(text, against)];
  }, [identity]);
  return html`<${Segments} kind=${kind} segments=${segments} />`;
}

/** A value in detail. An object's members are laid out like a form. */
export function Details({ value }) {
  const members = isContainer(value) && !Array.isArray(value) ? Object.entries(value) : [];
  if (!members.length) return html`<${Value} value=${value} />`;
  return html`
    <dl class="members">
      ${members.map(
        ([name, member]) => html`
          <dt>${escapeInvisible(name)}</dt>
          <dd><${Value} value=${member} /></dd>
        `,
      )}
    </dl>
  `;
}

export function Prose({ text, kind = "prose" }) {
  return html`<${Segments} kind=${kind} segments=${[{ text, differs: false }]} />`;
}

/** Returns a piece of evidence as a URL, if it is a plain http or https one. */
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
  if (!address)
    return html`<span class="chip"><${ShortValue} value=${item} maxLength=${400} /></span>`;
  const shown = address.href.slice(address.protocol.length + 2).replace(/\/$/, "");
  return html`<a
    class="chip link"
    href=${address.href}
    title=${address.href}
    target="_blank"
    rel="noopener noreferrer"
  >
    <${Icon} name="external-link" /><span class="truncate">${truncate(shown, 200)}</span>
  </a>`;
}

export function Evidence({ items }) {
  const [expanded, setExpanded] = useState(false);
  if (!items.length) return null;
  const shown = expanded ? items : items.slice(0, MAX_COLLAPSED_ITEMS);
  return html`<div class="chips">
    ${shown.map((item) => html`<${EvidenceItem} item=${item} />`)}
    ${
      shown.length < items.length &&
      html`<button type="button" class="more" onClick=${() => setExpanded(true)}>
      ${number(items.length - shown.length)} more
    </button>`
    }
  </div>`;
}
