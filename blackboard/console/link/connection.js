// One websocket to one board. It mends itself, and calls wait for that.

import { parseMessage, randomId, stringify } from "./exact.js";

const CLOSE_UNAUTHORIZED = 4401;
const LONGEST_BACKOFF_MS = 3000;
const PING_MS = 4000;
const SILENCE_MS = 15000;
const PATIENCE_MS = 60000;
const FLOOD_EVENTS = 50;
const FLOOD_PAUSE_MS = 1000;

/** What the server refused, with its stable `code`. */
export class Refusal extends Error {
  constructor({ message, data }) {
    super(message);
    this.code = data?.code;
  }
}

/** Fires `status` when that changes, and `change`, with any events, when the board may have. */
export class Connection extends EventTarget {
  /** One of connecting, live, lost, refused. */
  status = "connecting";
  welcome = null;
  refusal = null;
  lostAt = null;
  liveSince = 0;

  #token;
  #socket;
  #calls = new Map();
  #lastId = 0;
  #failures = 0;
  #askedAt = null;
  #pinger = setInterval(() => this.#ping(), PING_MS);
  #retry;

  constructor(token, board) {
    super();
    this.#token = token;
    this.board = board;
    this.#open();
  }

  call(method, params = {}) {
    return new Promise((resolve, reject) => {
      if (this.refusal) return reject(this.refusal);
      const id = ++this.#lastId;
      const text = stringify({ jsonrpc: "2.0", id, method, params });
      this.#calls.set(id, { text, resolve, reject, since: Date.now() });
      if (this.status === "live") this.#socket.send(text);
    });
  }

  /** The key makes it safe to send again after a reconnect. */
  async write(method, params) {
    try {
      return await this.call(method, { ...params, idempotency_key: randomId() });
    } finally {
      this.#changed();
    }
  }

  close() {
    clearInterval(this.#pinger);
    clearTimeout(this.#retry);
    this.#drop();
  }

  #open() {
    const address = new URL("../v1/ws", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#askedAt = Date.now();
    this.#socket.onopen = () =>
      this.#send("hello", { token: this.#token, board: this.board }, "hello");
    this.#socket.onmessage = ({ data }) => this.#receive(parseMessage(data));
    this.#socket.onclose = ({ code }) => {
      if (code !== CLOSE_UNAUTHORIZED) return this.#lose();
      this.#refuse({ message: "The token has ended.", data: { code: "unauthorized" } });
    };
  }

  #send(method, params, id) {
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    this.#socket.send(stringify({ jsonrpc: "2.0", id, method, params }));
  }

  #receive({ id, method, params, result, error }) {
    this.#askedAt = null;
    // A frozen tab's hello comes too late. That says nothing against the token.
    if (error?.data?.limit === "authenticate_seconds") return this.#lose();
    if (id === "hello") return this.#greeted(result, error);
    if (method === "events") return this.#heard(params);
    if (method === "ended" || (id === "subscribe" && error)) return this.#subscribeLater();
    if (id === "subscribe") return this.#changed();
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (error) call?.reject(new Refusal(error));
    else call?.resolve(result);
  }

  #greeted(welcome, error) {
    if (error) return error.data?.code === "unavailable" ? this.#lose() : this.#refuse(error);
    this.welcome = welcome;
    this.#failures = 0;
    this.lostAt = null;
    this.liveSince = performance.now();
    this.#giveUpOldCalls();
    this.#subscribe();
    for (const { text } of this.#calls.values()) this.#socket.send(text);
    this.#become("live");
  }

  // Pages read state and events only tell them when, so a subscription always starts from now.
  #subscribe() {
    this.#send("subscribe", { subscription: randomId() }, "subscribe");
  }

  #subscribeLater() {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#subscribe(), FLOOD_PAUSE_MS);
  }

  #heard({ subscription, events }) {
    if (events.length < FLOOD_EVENTS) {
      this.#send("acknowledge", { subscription });
    } else {
      // An import would otherwise stream every row to every open console.
      this.#send("unsubscribe", { subscription });
      this.#subscribeLater();
    }
    if (events.length) this.#changed(events);
  }

  // A browser is not told when a network dies in silence.
  #ping() {
    if (this.#askedAt !== null) {
      if (Date.now() - this.#askedAt > SILENCE_MS) this.#lose();
    } else if (this.status === "live") {
      this.#askedAt = Date.now();
      this.#send("summary", {}, "ping");
    }
  }

  #lose() {
    this.#drop();
    this.lostAt ??= new Date();
    this.#giveUpOldCalls();
    const backoff = Math.min(LONGEST_BACKOFF_MS, 200 * 2 ** this.#failures++);
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#open(), backoff * (0.5 + Math.random() / 2));
    this.#become("lost");
  }

  #giveUpOldCalls() {
    for (const [id, call] of this.#calls) {
      // The server forgets a write's key in time, and the person's decision grows old too.
      if (Date.now() - call.since < PATIENCE_MS) continue;
      this.#calls.delete(id);
      const message = "The connection was lost before an answer came. Look before you try again.";
      call.reject(new Refusal({ message, data: { code: "unavailable" } }));
    }
  }

  #refuse(error) {
    this.close();
    this.refusal = new Refusal(error);
    for (const call of this.#calls.values()) call.reject(this.refusal);
    this.#calls.clear();
    this.#become("refused");
  }

  #drop() {
    this.#askedAt = null;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  #become(status) {
    this.status = status;
    this.dispatchEvent(new Event("status"));
  }

  #changed(events = []) {
    this.dispatchEvent(new CustomEvent("change", { detail: events }));
  }
}
