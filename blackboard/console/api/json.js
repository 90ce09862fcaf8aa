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
   goal plan state decisions constraints pending was abstain schema board_value label`.split(/\s+/),
);
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Random, so that no agent's string can be mistaken for a quoted number.
const NUMBER_PREFIX = randomId();

function parseQuotingNumbers(text) {
  const quoted = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' || String(Number(token)) === token ? token : `"${NUMBER_PREFIX}${token}"`,
  );
  return JSON.parse(quoted);
}

function restoreNumbers(part, inValue) {
  if (typeof part === "string" && part.startsWith(NUMBER_PREFIX)) {
    const digits = part.slice(NUMBER_PREFIX.length);
    return inValue ? new ExactNumber(digits) : Number(digits);
  }
  if (isContainer(part)) {
    for (const key of Object.keys(part)) {
      part[key] = restoreNumbers(part[key], inValue || VALUE_FIELDS.has(key));
    }
  }
  return part;
}

export function parseMessage(text) {
  // JSON-RPC's own `result` is not an agent's.
  const { result, ...rest } = parseQuotingNumbers(text);
  return { ...restoreNumbers(rest, false), result: restoreNumbers(result, false) };
}

/** Parses JSON that the user typed. Throws `SyntaxError`. */
export function parseValue(text) {
  JSON.parse(text);
  return restoreNumbers(parseQuotingNumbers(text), true);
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
