// One websocket, from its `hello` to its close: JSON-RPC requests, their replies, and pushes.

import WebSocket from "ws";
import { BlackboardError } from "./errors.js";
import type { Address } from "./locator.js";
import type { ErrorCode, Events, Hello, Welcome } from "./operations.js";

const CLOSE_UNAUTHORIZED = 4401;
const PING_INTERVAL_MS = 10_000;

interface WireError {
  message: string;
  data: { code: ErrorCode };
}

interface Message {
  id?: number;
  result?: unknown;
  error?: WireError;
  params?: Events & { subscription: string; error?: WireError };
}

export class Session {
  /** Resolves once the server has accepted the token. */
  readonly ready: Promise<Welcome>;
  /** By subscription id. An error is the last thing that a listener gets. */
  readonly listeners = new Map<string, (push: Events | BlackboardError) => void>();
  /** Why it ended, if it has. */
  error?: BlackboardError;

  readonly #socket: WebSocket;
  readonly #pending = new Map<number, { resolve(r: unknown): void; reject(e: Error): void }>();
  readonly #pings: NodeJS.Timeout;
  #lastId = 0;
  #silentIntervals = 0;

  constructor({ url, token }: Address, hello: Hello) {
    const lose = (cause: string) =>
      this.end(new BlackboardError("unavailable", `Cannot reach the server at ${url}: ${cause}.`));
    this.#socket = new WebSocket(url, { perMessageDeflate: false, maxPayload: 0 })
      .on("upgrade", ({ socket }) => {
        // Any bytes count as an answer, since a pong waits behind a large reply.
        this.#socket.once("open", () => socket.on("data", () => (this.#silentIntervals = 0)));
      })
      .on("open", () => this.#socket.send(encode(0, "hello", toJson({ ...hello, token }))))
      .on("message", (data) => {
        try {
          this.#receive(JSON.parse(data.toString()));
        } catch {
          lose("its answer is not Blackboard's protocol");
        }
      })
      .on("error", (error: NodeJS.ErrnoException) => lose(error.message || `${error.code}`))
      .on("close", (code, reason) => {
        if (code === CLOSE_UNAUTHORIZED) this.end(new BlackboardError("unauthorized", `${reason}`));
        else lose(`the connection closed with code ${code}`);
      });
    this.ready = this.#reply(0) as Promise<Welcome>;
    this.#pings = setInterval(() => {
      if (++this.#silentIntervals > 2) lose("it does not answer");
      else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.ping();
    }, PING_INTERVAL_MS);
  }

  async request(method: string, params: string): Promise<unknown> {
    if (this.error) throw this.error;
    this.#socket.send(encode(++this.#lastId, method, params));
    return this.#reply(this.#lastId);
  }

  notify(method: string, params: object): void {
    if (!this.error) this.#socket.send(JSON.stringify({ jsonrpc: "2.0", method, params }));
  }

  /** Closes the socket, and fails its requests and listeners. */
  end(error: BlackboardError): void {
    if (this.error) return;
    this.error = error;
    clearInterval(this.#pings);
    this.#socket.terminate();
    for (const { reject } of this.#pending.values()) reject(error);
    for (const listener of this.listeners.values()) listener(error);
  }

  #reply(id: number): Promise<unknown> {
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  #receive({ id, result, error, params }: Message): void {
    if (params) {
      this.listeners.get(params.subscription)?.(params.error ? decode(params.error) : params);
    } else if (error && !id) {
      // The `hello` failed, or the server could not read a message at all.
      this.end(decode(error));
    } else if (id !== undefined) {
      if (error) this.#pending.get(id)?.reject(decode(error));
      else this.#pending.get(id)?.resolve(result);
      this.#pending.delete(id);
    }
  }
}

function encode(id: number, method: string, params: string): string {
  return `{"jsonrpc":"2.0","id":${id},"method":${JSON.stringify(method)},"params":${params}}`;
}

function decode({ message, data: { code, ...details } }: WireError): BlackboardError {
  // A `hello` that came late may do better on the next socket.
  const isLate = "limit" in details && details.limit === "authenticate_seconds";
  return new BlackboardError(isLate ? "unavailable" : code, message, details);
}

/** As `JSON.stringify`, but refuses what that would turn into null or `{}`, or leave out. */
export function toJson(params: object): string {
  function check(this: { [key: string]: unknown }, key: string, value: unknown): unknown {
    const kind = unsupportedKind(this[key] instanceof Date ? this[key] : value);
    if (kind) throw new Error(`"${key}" holds ${kind}`);
    return value;
  }
  try {
    return JSON.stringify(params, check);
  } catch (error) {
    const cause = error instanceof Error ? error.message.split("\n")[0] : error;
    const message = `The request cannot be sent as JSON: ${cause}. Use plain JSON values.`;
    throw new BlackboardError("invalid_input", message);
  }
}

function unsupportedKind(value: unknown): string | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? undefined : `${value}`;
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "an invalid Date" : undefined;
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  const isOpaque = /^(Map|Set|Promise|Error|RegExp|Symbol|BigInt|\w*Function|\w+Array)$/.test(tag);
  return isOpaque ? `a value of type ${tag}` : undefined;
}
