// Formats numbers and times.

export const number = (amount) => Math.round(amount).toLocaleString("en-US");

export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** Rounded down, as the server does, so that a finding short of 90% never reads "90%". */
export const percent = (share) => `${Math.floor(share * 100 + 1e-9)}%`;

export const exactPercent = (share) => `${(Math.floor(share * 1000 + 1e-9) / 10).toFixed(1)}%`;

export const dollars = (amount) =>
  amount.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: amount < 1 ? 4 : 2,
  });

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];

export function duration(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${Math.floor(seconds / size)} ${unit}`;
}

export function relative(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  if (seconds <= -2) return `in ${duration(-seconds)}`;
  return seconds < 10 ? "just now" : `${duration(seconds)} ago`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const FULL = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "long",
  hourCycle: "h23",
});

/** The time of day, with the date unless it is today's. */
export function clock(time) {
  const moment = new Date(time);
  const today = moment.toDateString() === new Date().toDateString();
  return today ? CLOCK.format(moment) : `${DAY.format(moment)}, ${CLOCK.format(moment)}`;
}

export const fullTime = (time) => FULL.format(new Date(time));

export const truncate = (text, maxLength) =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
