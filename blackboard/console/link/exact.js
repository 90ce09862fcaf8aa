// JSON that keeps agents' numbers as they were written. A JavaScript number cannot hold 2**64 or
// tell 1.0 from 1, and a ruling must name exactly the value that was shown.

class ExactNumber {
  constructor(text) {
    this.text = text;
  }
}

// Fields that hold an agent's own JSON. Elsewhere a number is ours, and is used for arithmetic.
const VALUE_FIELDS = new Set(
  `value values into similar choices evidence details result data outcome
   goal plan state decisions constraints pending was`.split(/\s+/),
);
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// No agent can know it, so no text of theirs is taken for a marked number.
const MARK = randomId();

function read(text) {
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' || String(Number(token)) === token ? token : `"${MARK}${token}"`,
  );
  return JSON.parse(marked);
}

function unmark(part, inValue) {
  if (typeof part === "string" && part.startsWith(MARK)) {
    const digits = part.slice(MARK.length);
    return inValue ? new ExactNumber(digits) : Number(digits);
  }
  if (isContainer(part)) {
    for (const key of Object.keys(part)) {
      part[key] = unmark(part[key], inValue || VALUE_FIELDS.has(key));
    }
  }
  return part;
}

export function parseMessage(text) {
  // JSON-RPC's own `result` is not an agent's.
  const { result, ...rest } = read(text);
  return { ...unmark(rest, false), result: unmark(result, false) };
}

/** Reads JSON that a person typed. Throws `SyntaxError`. */
export function parseValue(text) {
  JSON.parse(text);
  return unmark(read(text), true);
}

export function isContainer(value) {
  return value !== null && typeof value === "object" && !(value instanceof ExactNumber);
}

/** Keys are sorted, so the text also serves as a value's identity. */
export function stringify(value) {
  if (value instanceof ExactNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(", ")}]`;
  if (!isContainer(value)) return JSON.stringify(value);
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}: ${stringify(value[key])}`);
  return `{${members.join(", ")}}`;
}
