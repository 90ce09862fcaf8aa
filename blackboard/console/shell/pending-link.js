// Keeps a shared link that was opened before signing in, since a sign-in link has its own address.

import { route } from "../ui/route.js";

const KEY = "blackboard.link";
const MAX_AGE_MS = 15 * 60 * 1000;

function namesPlace() {
  const { page, params } = route.get();
  return page !== "conflicts" || Object.keys(params).some((name) => name !== "code");
}

export function keepLink() {
  if (namesPlace()) localStorage.setItem(KEY, JSON.stringify([location.hash, Date.now()]));
}

/** Forgets the kept link. Returns it, unless it is old or the address names a place itself. */
export function takeLink() {
  const [link, time] = JSON.parse(localStorage.getItem(KEY)) ?? [];
  localStorage.removeItem(KEY);
  return Date.now() - time < MAX_AGE_MS && !namesPlace() ? link : null;
}
