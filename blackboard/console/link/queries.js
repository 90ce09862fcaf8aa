// Reads that keep themselves current.

import { createContext, useContext, useEffect, useState } from "../ui/html.js";
import { stringify } from "./exact.js";

// Queues, leases and the like change without an event.
const POLL_MS = 2500;
const HIDDEN_POLL_MS = 20000;
const LEAST_REST_MS = 200;
const LONGEST_REST_MS = 20000;
const LONGEST_PAGE = 500;

export const Session = createContext(null);

/** `connection`, `welcome`, `status`, and `barred`: why the person cannot act now, if so. */
export const useSession = () => useContext(Session);

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function keepCurrent(connection, load, report) {
  const stop = new AbortController();
  let wake = () => {};
  connection.addEventListener("change", () => wake(), { signal: stop.signal });
  document.addEventListener("visibilitychange", () => wake(), { signal: stop.signal });
  (async () => {
    while (!stop.signal.aborted) {
      const woken = new Promise((resolve) => (wake = resolve));
      const began = performance.now();
      const outcome = await load(connection, stop.signal).then(
        (data) => ({ data, error: null }),
        (error) => ({ error }),
      );
      if (!stop.signal.aborted) report(outcome);
      // A read that is slow for the server is made less often.
      const taken = performance.now() - Math.max(began, connection.liveSince);
      await sleep(Math.min(LONGEST_REST_MS, Math.max(LEAST_REST_MS, 2 * taken)));
      await Promise.race([woken, sleep(document.hidden ? HIDDEN_POLL_MS : POLL_MS)]);
    }
  })();
  return () => stop.abort();
}

/** Gives `data` and `error`. When `inputs` change, the old data stays, `stale`, until the new comes. */
export function useLive(load, inputs = []) {
  const { connection } = useSession();
  const key = stringify(inputs);
  const [state, setState] = useState({});
  useEffect(
    () =>
      keepCurrent(connection, load, (outcome) =>
        setState((old) => ({ data: old.key === key ? old.data : undefined, ...outcome, key })),
      ),
    [connection, key],
  );
  const stale = state.key !== key;
  return { data: state.data, error: stale ? null : state.error, stale };
}

export function useQuery(method, params = {}) {
  return useLive((connection) => connection.call(method, params), [method, params]);
}

/** At least `size` items of a listing, if it has them. A filtered page may come back empty. */
export async function readPage(connection, method, params, size, signal) {
  const items = [];
  let next = params.page;
  let limit = Math.min(size, LONGEST_PAGE);
  do {
    const page = await connection.call(method, { ...params, page: next, limit });
    items.push(...page.items);
    // Where matches are rare, larger pages let the server look further in each round trip.
    if (!page.items.length) limit = LONGEST_PAGE;
    next = page.next;
  } while (next && items.length < size && !signal?.aborted);
  return { items, next };
}

/** A whole listing, for those that are bounded by the size of a team. */
export function useAll(method, params = {}) {
  return useLive(
    async (connection, signal) =>
      (await readPage(connection, method, params, Infinity, signal)).items,
    [method, params],
  );
}

/** One page of a listing as `data`, with `pager` to move by. */
export function usePaged(method, params = {}, size = 25) {
  const filter = stringify([method, params]);
  const [place, setPlace] = useState({ filter, trail: [] });
  const trail = place.filter === filter ? place.trail : [];
  const page = trail.at(-1);
  const query = useLive(
    (connection, signal) => readPage(connection, method, { ...params, page }, size, signal),
    [filter, page ?? null],
  );
  const go = (to) => () => query.stale || setPlace({ filter, trail: to });
  const next = query.data?.next;
  const pager = {
    number: trail.length + 1,
    back: trail.length ? go(trail.slice(0, -1)) : null,
    forward: next ? go([...trail, next]) : null,
  };
  return { ...query, data: query.data?.items, pager };
}

/** The pattern for what was typed in a search box: anywhere in the text, unless it has a star. */
export function patternOf(typed) {
  const text = typed?.trim();
  if (!text) return undefined;
  return text.includes("*") ? text : `*${text.replace(/\\+$/, "")}*`;
}
