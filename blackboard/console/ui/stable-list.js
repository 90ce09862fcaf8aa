// Freezes a live list's order while it is hovered, so that a click lands where it was aimed.

import { classes, html, useRef, useState } from "./html.js";

/**
 * Returns `rows` of `{key, item, removed}`, and `pointerHandlers` for the list's element.
 *
 * While hovered, rows keep their positions, deleted ones stay as `removed`, and new ones are added
 * at the end. A `stale` list is being replaced at the user's request, so it is not frozen.
 */
export function useStableList(items, keyOf, stale = false) {
  const [hovered, setHovered] = useState(false);
  const last = useRef({ rows: [], stale });
  const fresh = new Map(items.map((item) => [keyOf(item), item]));
  const kept = hovered && !last.current.stale ? last.current.rows : [];
  const rows = kept.map(({ key, item }) => ({
    key,
    item: fresh.get(key) ?? item,
    removed: !fresh.has(key),
  }));
  for (const { key } of kept) fresh.delete(key);
  for (const [key, item] of fresh) rows.push({ key, item, removed: false });
  last.current = { rows, stale };
  const pointerHandlers = {
    onPointerMove: ({ pointerType }) => setHovered(pointerType !== "touch"),
    onPointerLeave: () => setHovered(false),
  };
  return { rows, pointerHandlers };
}

export const renderRows = (rows, render) =>
  rows.map(
    ({ key, item, removed }) =>
      html`<div key=${key} class=${classes(removed && "removed")} inert=${removed}>${render(item)}</div>`,
  );
