// Query hooks that refresh on events and by polling.

import { createContext, useContext, useEffect, useState } from "../ui/html.js";
import { route, setParams } from "../ui/route.js";
import { stringify } from "./json.js";

// Queues, leases and the like change without an event.
const POLL_INTERVAL_MS = 2500;
const HIDDEN_POLL_INTERVAL_MS = 20000;
const MIN_DELAY_MS = 200;
const MAX_DELAY_MS = 20000;
const MAX_PAGE_SIZE = 500;

export const Session = createContext(null);

/** Returns `connection`, `welcome`, `status`, and `disabledReason` if the user cannot write. */
export const useSession = () => useContext(Session);

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function poll(connection, load, minDelay, report) {
  const stop = new AbortController();
  let wake = () => {};
  connection.addEventListener("change", () => wake(), { signal: stop.signal });
  document.addEventListener("visibilitychange", () => wake(), { signal: stop.signal });
  (async () => {
    while (!stop.signal.aborted) {
      const woken = new Promise((resolve) => (wake = resolve));
      const started = performance.now();
      const outcome = await load(connection, stop.signal).then(
        (data) => ({ data, error: null }),
        (error) => ({ error }),
      );
      if (!stop.signal.aborted) report(outcome);
      // A read that is slow for the server is made less often.
      const elapsed = performance.now() - Math.max(started, connection.liveSince);
      await sleep(Math.min(MAX_DELAY_MS, Math.max(minDelay, 2 * elapsed)));
      await Promise.race([
        woken,
        sleep(document.hidden ? HIDDEN_POLL_INTERVAL_MS : POLL_INTERVAL_MS),
      ]);
    }
  })();
  return () => stop.abort();
}

/** Returns `data` and `error`. After `inputs` change, the old data is `stale` until replaced. */
export function useLive(load, inputs = [], minDelay = MIN_DELAY_MS) {
  const { connection } = useSession();
  const key = stringify(inputs);
  const [state, setState] = useState({});
  useEffect(
    () =>
      poll(connection, load, minDelay, (outcome) =>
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

/** For a read that is costly for the server. It is repeated seldom, or when `inputs` change. */
export function useSlowQuery(method, params = {}, inputs = []) {
  const load = (connection) => connection.call(method, params);
  return useLive(load, [method, params, inputs], MAX_DELAY_MS);
}

/** At least `size` items of a listing, if it has them. A filtered page may come back empty. */
export async function readPage(connection, method, params, size, signal) {
  const items = [];
  let next = params.page;
  let limit = Math.min(size, MAX_PAGE_SIZE);
  do {
    const page = await connection.call(method, { ...params, page: next, limit });
    items.push(...page.items);
    // Where matches are rare, larger pages let the server look further in each round trip.
    if (!page.items.length) limit = MAX_PAGE_SIZE;
    next = page.next;
  } while (next && items.length < size && !signal?.aborted);
  return { items, next };
}

/** A whole listing. Use it only for short ones, such as agents or sources. */
export function useAll(method, params = {}) {
  return useLive(
    (connection, signal) => readAll(connection, method, params, signal),
    [method, params],
  );
}

export async function readAll(connection, method, params = {}, signal) {
  return (await readPage(connection, method, params, Infinity, signal)).items;
}

/** One page of a listing as `data`, with a `pager`. With `inUrl`, the address holds the position. */
export function usePaged(method, params = {}, size = 25, options = {}) {
  const read = (connection, page, signal) =>
    readPage(connection, method, { ...params, page }, size, signal);
  return usePages(read, [method, params], options);
}

/** As `usePaged`, for any `read(connection, page, signal)` that returns `{items, next}`. */
export function usePages(read, inputs, { inUrl = false, minDelay } = {}) {
  const filter = stringify(inputs);
  const [position, setPosition] = useState({ filter, cursors: [] });
  const own = position.filter === filter ? position.cursors : [];
  const cursors = inUrl ? new URLSearchParams(route.get().params.page).getAll("p") : own;
  const page = cursors.at(-1);
  const load = (connection, signal) => read(connection, page, signal);
  const query = useLive(load, [filter, page ?? null], minDelay);
  function go(to) {
    if (query.stale) return;
    if (inUrl) setParams({ page: String(new URLSearchParams(to.map((cursor) => ["p", cursor]))) });
    else setPosition({ filter, cursors: to });
  }
  const next = query.data?.next;
  const pager = {
    number: cursors.length + 1,
    back: cursors.length ? () => go(cursors.slice(0, -1)) : null,
    forward: next ? () => go([...cursors, next]) : null,
  };
  // An empty later page would read as if the listing were empty.
  const isPastEnd = Boolean(pager.back) && query.data?.items.length === 0 && !query.stale;
  useEffect(() => void (isPastEnd && pager.back()), [isPastEnd]);
  const isUnknown = query.data?.items.length === 0 && (isPastEnd || query.stale);
  return { ...query, data: isUnknown ? undefined : query.data?.items, pager };
}

/** The pattern that matches this text alone. */
export const literal = (text) => text.replaceAll("*", "\\*");

/** The pattern for what was typed in a search box: anywhere in the text, unless it has a star. */
export function patternOf(typed) {
  const text = typed?.trim();
  if (!text) return undefined;
  return text.includes("*") ? text : `*${text.replace(/\\+$/, "")}*`;
}
