// Keeps a live list still while the pointer is on it, so that a click lands where it was aimed.

import { useRef, useState } from "./html.js";

/**
 * Gives `rows` of `{key, item, gone}`, and `hold`: handlers for the list's element.
 *
 * While it is held, rows keep their places, one that has left stays as `gone`, and new ones join
 * at the end. A `stale` list is being replaced at the person's wish, and so starts afresh.
 */
export function useSteady(items, keyOf, stale = false) {
  const [held, setHeld] = useState(false);
  const last = useRef({ rows: [], stale });
  const fresh = new Map(items.map((item) => [keyOf(item), item]));
  const kept = held && !last.current.stale ? last.current.rows : [];
  const rows = kept.map(({ key, item }) => ({
    key,
    item: fresh.get(key) ?? item,
    gone: !fresh.has(key),
  }));
  for (const { key } of kept) fresh.delete(key);
  for (const [key, item] of fresh) rows.push({ key, item, gone: false });
  last.current = { rows, stale };
  const hold = {
    onPointerMove: ({ pointerType }) => setHeld(pointerType !== "touch"),
    onPointerLeave: () => setHeld(false),
  };
  return { rows, hold };
}
