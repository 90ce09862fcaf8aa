// Sends the user's writes, and reports how each one ends.

import { createStore } from "./store.js";
import { toast } from "./toasts.js";

const DOUBLE_TAP_MS = 800;
const SLOW_MS = 1000;

/**
 * True during a write and just after it. A write changes what lies under the finger, so the second
 * half of a double tap would otherwise press another button.
 */
export const writesLocked = createStore(false);

let locks = 0;

export async function withLock(write) {
  writesLocked.set(++locks > 0);
  try {
    return await write();
  } finally {
    setTimeout(() => writesLocked.set(--locks > 0), DOUBLE_TAP_MS);
  }
}

/** Shows that a write is under way, after `delay`, and then the message that it returns. */
export async function report(sent, { what, delay = SLOW_MS } = {}) {
  let hide = () => {};
  const show = () => (hide = toast(what ? `Still sending: ${what}…` : "Sending…", "plain"));
  const timer = setTimeout(show, delay);
  try {
    toast(await sent);
  } catch ({ message }) {
    toast(what ? `${what}: ${message}` : message, "bad");
  }
  clearTimeout(timer);
  hide();
}

export const send = (write) => report(withLock(write));
