// A websocket to one board. It reconnects automatically, and queues calls meanwhile.

import { parseMessage, randomId, stringify } from "./json.js";

const CLOSE_UNAUTHORIZED = 4401;
const MAX_BACKOFF_MS = 3000;
const PING_INTERVAL_MS = 4000;
const PING_TIMEOUT_MS = 15000;
const STALLED_AFTER_MS = 6000;
const CALL_TIMEOUT_MS = 60000;
const BURST_EVENTS = 50;
const RESUBSCRIBE_DELAY_MS = 1000;

/** An error from the server, with its stable `code`. */
export class ServerError extends Error {
  constructor({ message, data }) {
    super(message);
    this.code = data?.code;
  }
}

/** Emits `status` when the status changes, and `change` (with events) when the board may have. */
export class Connection extends EventTarget {
  /** One of connecting, live, stalled (it is open, but the board cannot be read), lost, refused. */
  status = "connecting";
  welcome = null;
  fatalError = null;
  /** Why it is stalled, if the server has said. */
  problem = null;
  lostAt = null;
  liveSince = 0;

  #token;
  #socket;
  #calls = new Map();
  #lastId = 0;
  #failures = 0;
  #pingSentAt = null;
  #heardAt = 0;
  #pinger = setInterval(() => this.#ping(), PING_INTERVAL_MS);
  #retry;

  constructor(token, board) {
    super();
    this.#token = token;
    this.board = board;
    this.#open();
  }

  call(method, params = {}) {
    return new Promise((resolve, reject) => {
      if (this.fatalError) return reject(this.fatalError);
      const id = ++this.#lastId;
      const text = stringify({ jsonrpc: "2.0", id, method, params });
      this.#calls.set(id, { text, resolve, reject, since: Date.now() });
      if (this.isOpen) this.#socket.send(text);
    });
  }

  get isOpen() {
    return this.status === "live" || this.status === "stalled";
  }

  /** The idempotency key makes it safe to resend after a reconnect. */
  async write(method, params) {
    try {
      return await this.call(method, { ...params, idempotency_key: randomId() });
    } finally {
      this.#emitChange();
    }
  }

  /** A call that fails as soon as the connection does, or after `timeoutMs`. */
  callOnce(method, params, timeoutMs = 8000) {
    return new Promise((resolve, reject) => {
      const giveUp = () =>
        reject(new ServerError({ message: this.problem ?? "The server did not answer." }));
      if (this.status === "lost") return giveUp();
      this.addEventListener("status", () => this.status === "lost" && giveUp());
      setTimeout(giveUp, timeoutMs);
      this.call(method, params).then(resolve, reject);
    });
  }

  close() {
    clearInterval(this.#pinger);
    clearTimeout(this.#retry);
    this.#closeSocket();
  }

  #open() {
    const address = new URL("../v1/ws", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#pingSentAt = Date.now();
    this.#socket.onopen = () =>
      this.#send("hello", { token: this.#token, board: this.board }, "hello");
    this.#socket.onmessage = ({ data }) => this.#receive(parseMessage(data));
    this.#socket.onclose = ({ code }) => {
      if (code !== CLOSE_UNAUTHORIZED) return this.#reconnect();
      this.#fail({ message: "The token has ended.", data: { code: "unauthorized" } });
    };
  }

  #send(method, params, id) {
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    this.#socket.send(stringify({ jsonrpc: "2.0", id, method, params }));
  }

  #receive({ id, method, params, result, error }) {
    this.#heardAt = Date.now();
    // A frozen tab sends its hello too late, which does not mean that the token is bad.
    if (error?.data?.limit === "authenticate_seconds") return this.#reconnect();
    if (id === "hello") return this.#onHello(result, error);
    if (method === "events") return this.#onEvents(params);
    if (method === "ended" || (id === "subscribe" && error)) return this.#subscribeLater();
    if (id === "subscribe") return this.#emitChange();
    if (id === "ping") return this.#onPong(error);
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (error?.data?.code === "unavailable" && this.status === "live") this.#ping();
    if (error) call?.reject(new ServerError(error));
    else call?.resolve(result);
  }

  #onHello(welcome, error) {
    this.problem = error?.message ?? null;
    if (error) return error.data?.code === "unavailable" ? this.#reconnect() : this.#fail(error);
    this.welcome = welcome;
    this.#pingSentAt = null;
    this.#failures = 0;
    this.liveSince = performance.now();
    this.#expireOldCalls();
    this.#subscribe();
    for (const { text } of this.#calls.values()) this.#socket.send(text);
    this.#setStatus("live");
  }

  // Events only tell pages to reload their state, so a subscription always starts from now.
  #subscribe() {
    this.#send("subscribe", { subscription: randomId() }, "subscribe");
  }

  #subscribeLater() {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#subscribe(), RESUBSCRIBE_DELAY_MS);
  }

  #onEvents({ subscription, events }) {
    if (events.length < BURST_EVENTS) {
      this.#send("acknowledge", { subscription });
    } else {
      // An import would otherwise stream every row to every open console.
      this.#send("unsubscribe", { subscription });
      this.#subscribeLater();
    }
    if (events.length) this.#emitChange(events);
  }

  // A browser gets no close event when the network fails silently.
  #ping() {
    if (this.#pingSentAt !== null) {
      const silence = Date.now() - Math.max(this.#pingSentAt, this.#heardAt);
      if (silence > PING_TIMEOUT_MS) this.#reconnect();
      else if (silence > STALLED_AFTER_MS && this.status === "live") this.#setStatus("stalled");
    } else if (this.isOpen) {
      this.#pingSentAt = Date.now();
      this.#send("summary", {}, "ping");
    }
  }

  #onPong(error) {
    this.#pingSentAt = null;
    this.problem = error?.data?.code === "unavailable" ? error.message : null;
    this.#setStatus(this.problem ? "stalled" : "live");
  }

  #reconnect() {
    this.#closeSocket();
    this.#expireOldCalls();
    const backoff = Math.min(MAX_BACKOFF_MS, 200 * 2 ** this.#failures++);
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#open(), backoff * (0.5 + Math.random() / 2));
    this.#setStatus("lost");
  }

  #expireOldCalls() {
    for (const [id, call] of this.#calls) {
      // The server expires idempotency keys, and an old decision may no longer be wanted.
      if (Date.now() - call.since < CALL_TIMEOUT_MS) continue;
      this.#calls.delete(id);
      const message = "The connection was lost before a reply came. Check before you try again.";
      call.reject(new ServerError({ message, data: { code: "unavailable" } }));
    }
  }

  #fail(error) {
    this.close();
    this.fatalError = new ServerError(error);
    for (const call of this.#calls.values()) call.reject(this.fatalError);
    this.#calls.clear();
    this.#setStatus("refused");
  }

  #closeSocket() {
    this.#pingSentAt = null;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  #setStatus(status) {
    if (status === "stalled" || status === "lost") this.lostAt ??= new Date();
    if (status === "live") this.lostAt = null;
    this.status = status;
    this.dispatchEvent(new Event("status"));
  }

  #emitChange(events = []) {
    this.dispatchEvent(new CustomEvent("change", { detail: events }));
  }
}
