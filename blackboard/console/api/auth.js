// Obtains and stores the browser's own token. No other token is ever stored.

import { createStore } from "../ui/store.js";
import { Connection, ServerError } from "./connection.js";

const KEY = "blackboard.token";
const SIGN_IN_TIMEOUT_MS = 15000;

export const token = createStore(localStorage.getItem(KEY));

addEventListener("storage", () => token.set(localStorage.getItem(KEY)));

export async function redeemCode(code) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(code)}` };
  const signal = AbortSignal.timeout(SIGN_IN_TIMEOUT_MS);
  const response = await fetch("sign-in", { method: "POST", headers, signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (!body?.secret)
    throw new ServerError(body?.error ?? { message: "The server did not answer." });
  localStorage.setItem(KEY, body.secret);
  token.set(body.secret);
}

/** Uses a pasted token once, to get a code. */
export async function signInWithToken(pasted, board) {
  const connection = new Connection(pasted, board);
  try {
    await redeemCode((await connection.callOnce("create_sign_in_code")).code);
  } finally {
    connection.close();
  }
}

export function forgetToken() {
  localStorage.removeItem(KEY);
  token.set(null);
}
