// Routing: `#/BOARD/PAGE?params`. The URL holds a page's whole state, so that it can be shared.

import { createStore } from "./store.js";

const LAST_BOARD = "blackboard.board";

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function read() {
  const [, board, page, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash);
  const name = decode(board) || localStorage.getItem(LAST_BOARD) || "default";
  localStorage.setItem(LAST_BOARD, name);
  const params = Object.fromEntries(new URLSearchParams(query));
  return { board: name, page: page || "conflicts", params };
}

export const route = createStore(read());

const lastAddresses = new Map();

function update() {
  route.set(read());
  lastAddresses.set(href(route.get().page), location.hash);
}

addEventListener("hashchange", update);
update();

/** The address at which the user left a page, with its search and its position. */
export const lastHref = (page) => lastAddresses.get(href(page)) || href(page);

export function href(page, params = {}, board = route.get().board) {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given).toString();
  return `#/${encodeURIComponent(board)}/${page}${query && "?"}${query}`;
}

export const topicHref = ({ subject, attribute }) => href("topic", { subject, attribute });

export function go(address) {
  location.hash = address;
}

/** Changes this page's parameters, without adding a history entry. */
export function setParams(changes) {
  const { page, params } = route.get();
  history.replaceState(null, "", href(page, { ...params, ...changes }));
  update();
}
