// A connection that concurrent calls share. It reconnects and resends by itself.

import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { BlackboardError, hasCode } from "./errors.js";
import { locate } from "./locator.js";
import { type Operations, type Welcome, WRITES } from "./operations.js";
import { Session, toJson } from "./session.js";
import { abortable, before, sleep } from "./waits.js";

/** The server keeps an idempotency key for 10 minutes, so an older write is not sent again. */
const MAX_RESEND_AGE_MS = 9 * 60_000;
/** More than a request's JSON-RPC envelope takes. */
const ENVELOPE_BYTES = 128;

export interface ConnectOptions {
  /** By default `BLACKBOARD_URL`, or else the server that runs on this machine. */
  url?: string;
  /** By default `BLACKBOARD_TOKEN`, `BLACKBOARD_TOKEN_FILE`, or the local server's admin token. */
  token?: string;
  /** With an admin's token: the agent to act as, with only that agent's rights. */
  name?: string;
  /** For how many seconds a call waits for a server that has become unreachable. Default: 60. */
  reconnect_timeout?: number;
}

export class Connection {
  welcome!: Welcome;

  readonly #board: string;
  readonly #options: ConnectOptions;
  readonly #closed = new AbortController();
  #session?: Session;
  #opening?: Promise<Session>;
  #backoff = 0;

  constructor(board: string, options: ConnectOptions) {
    this.#board = board;
    this.#options = options;
    setMaxListeners(0, this.#closed.signal);
  }

  /** The open session, or else one attempt to open one, which all callers share. */
  session(): Promise<Session> {
    if (this.#session?.error && !hasCode(this.#session.error, "unavailable")) {
      return Promise.reject(this.#session.error);
    }
    if (this.#session?.error) this.#session = this.#opening = undefined;
    return (this.#opening ??= this.#open());
  }

  async #open(): Promise<Session> {
    await sleep(this.#backoff * (0.5 + Math.random() / 2), this.#closed.signal);
    this.#backoff = Math.min(this.#backoff * 2 + 0.02, 1);
    try {
      this.#closed.signal.throwIfAborted();
      const hello = { board: this.#board, name: this.#options.name };
      this.#session = new Session(locate(this.#options), hello);
    } catch (error) {
      this.#opening = undefined;
      throw error;
    }
    const session = this.#session;
    this.welcome = await session.ready;
    this.#backoff = 0.02;
    return session;
  }

  /** Sends the request until it is answered. A write takes effect only once. */
  async call(method: keyof Operations, given: object, signal?: AbortSignal): Promise<unknown> {
    const isWrite = WRITES.includes(method);
    const key = (given as { idempotency_key?: string }).idempotency_key ?? randomUUID();
    const params = this.#encode(isWrite ? { ...given, idempotency_key: key } : given);
    const started = Date.now();
    let deadline: number | undefined;
    let lastError: unknown;
    let mayHaveLanded = false;
    for (let pause = 0.02; ; pause = Math.min(pause * 2, 0.5)) {
      let session: Session | undefined;
      try {
        signal?.throwIfAborted();
        session = await before(deadline, abortable(this.session(), signal), lastError);
        return await abortable(session.request(method, params), signal);
      } catch (error) {
        // A full Redis and the rate limit precede the key's check: an earlier try may have landed.
        const limit = hasCode(error, "limit_exceeded") && error.details.limit;
        const isFull = limit === "maxmemory" || limit === "disk";
        const isTemporary = hasCode(error, "unavailable", "rate_limited");
        if (!isTemporary && !(isFull && mayHaveLanded)) throw error;
        lastError = error;
        const { code, message, details } = error as BlackboardError;
        mayHaveLanded ||= isWrite && session !== undefined && code === "unavailable";
        // A long poll may be old without having failed, so count from its first failure.
        deadline ??= Date.now() + (this.#options.reconnect_timeout ?? 60) * 1000;
        const isTooOld = mayHaveLanded && Date.now() - started > MAX_RESEND_AGE_MS;
        if (isFull || isTooOld || this.isClosed || Date.now() >= deadline) {
          if (!mayHaveLanded) throw error;
          const warning = `${message} The write may or may not have landed.`;
          throw new BlackboardError("unavailable", warning, details);
        }
        // Calls whose socket was lost wait in `session()`, which keeps them in order.
        if (session && !session.error) await sleep(Number(details.retry_after ?? pause), signal);
      }
    }
  }

  #encode(params: object): string {
    const text = toJson(params);
    const [size, limit] = [Buffer.byteLength(text), this.welcome.limits.message_bytes];
    if (size + ENVELOPE_BYTES <= limit) return text;
    // The server would have to close the connection.
    const message = `The request takes ${size} bytes; the limit is ${limit}. Send it in parts.`;
    throw new BlackboardError("limit_exceeded", message, { limit: "message_bytes" });
  }

  get isClosed(): boolean {
    return this.#closed.signal.aborted;
  }

  close(): void {
    const error = new BlackboardError("unavailable", "The connection is closed.");
    this.#closed.abort(error);
    this.#session?.end(error);
  }
}
