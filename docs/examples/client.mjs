// A client for Node, with no dependencies. See ../protocol.md.
//
//   BLACKBOARD_URL=http://127.0.0.1:7477 BLACKBOARD_TOKEN=bb_… node client.mjs
//
// Node 20 needs --experimental-websocket.

import { randomUUID } from "node:crypto";
import { pathToFileURL } from "node:url";

const UNAUTHORIZED = 4401;
const TOO_BIG = 1009;
// Well inside the 10 minutes for which the server keeps an idempotency key.
const CALL_TIMEOUT_MS = 60_000;

export class BlackboardError extends Error {
  constructor({ message, data }) {
    super(message);
    this.code = data?.code;
    this.data = data;
  }
}

const failure = (code, message) => new BlackboardError({ message, data: { code } });

export class Client {
  #url;
  #hello;
  #socket;
  #signedIn = false;
  #closeReason = null;
  #failures = 0;
  #reconnect;
  #lastId = 0; // 0 is hello's
  #unanswered = new Map();
  #subscriptions = new Set();

  constructor({ url, token, board = "default", name }) {
    this.#url = new URL("/v1/ws", url.replace(/^http/, "ws"));
    this.#hello = { token, board, name };
    this.#open();
  }

  /** Any operation that is safe to send twice: a read, or a write that has its key. */
  call(method, params = {}) {
    if (this.#closeReason) return Promise.reject(this.#closeReason);
    const request = { id: ++this.#lastId, method, params };
    let timer;
    return new Promise((resolve, reject) => {
      timer = setTimeout(reject, CALL_TIMEOUT_MS, failure("unavailable", `No answer to ${method}.`));
      this.#unanswered.set(request.id, { request, resolve, reject });
      if (this.#signedIn) this.#send(request);
    }).finally(() => {
      clearTimeout(timer);
      this.#unanswered.delete(request.id);
    });
  }

  /** The key is made once, so every resend carries the same one. */
  write(method, params) {
    return this.call(method, { idempotency_key: randomUUID(), ...params });
  }

  /** Yields events for as long as you iterate, without a gap or a repeat across reconnects. */
  async *subscribe({ after, ...filters } = {}) {
    // "From now on" must become a cursor, or a reconnect would skip what happened meanwhile.
    after ??= (await this.call("events")).cursor;
    const stream = { id: null, filters, after, pushes: [], wake() {} };
    this.#subscriptions.add(stream);
    if (this.#signedIn) this.#start(stream);
    try {
      while (!this.#closeReason) {
        const push = stream.pushes.shift();
        if (!push) {
          await new Promise((resolve) => (stream.wake = resolve));
          continue;
        }
        if (push.error) throw new BlackboardError(push.error);
        yield* push.events;
        // Acknowledge after yielding, so that a slow reader slows the server and nothing piles up.
        if (this.#signedIn && push.subscription === stream.id) {
          this.#send({ method: "acknowledge", params: { subscription: stream.id } });
        }
      }
      throw this.#closeReason;
    } finally {
      this.#subscriptions.delete(stream);
      if (this.#signedIn) this.#send({ method: "unsubscribe", params: { subscription: stream.id } });
    }
  }

  close(reason = failure("unavailable", "The client is closed.")) {
    this.#closeReason ??= reason;
    this.#signedIn = false;
    clearTimeout(this.#reconnect);
    for (const { reject } of this.#unanswered.values()) reject(this.#closeReason);
    for (const stream of this.#subscriptions) stream.wake();
    this.#socket.close();
  }

  #open() {
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.onopen = () => this.#send({ id: 0, method: "hello", params: this.#hello });
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = ({ code, reason }) => {
      socket.onclose = socket.onerror = null;
      this.#signedIn = false;
      if (code === UNAUTHORIZED) this.close(failure("unauthorized", reason));
      if (code === TOO_BIG) this.close(failure("limit_exceeded", "A message was too large."));
      if (this.#closeReason) return;
      const pause = Math.random() * Math.min(100 * 2 ** this.#failures++, 5000);
      this.#reconnect = setTimeout(() => this.#open(), pause);
    };
    // When it cannot connect, some versions of Node report an error and no close.
    socket.onerror = () => this.#signedIn || socket.onclose({});
  }

  #send(message) {
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  #start(stream) {
    // A new id for each connection, so that an old push is never acknowledged on a new one.
    stream.id = randomUUID();
    const params = { ...stream.filters, after: stream.after, subscription: stream.id };
    this.#send({ id: stream.id, method: "subscribe", params });
  }

  #receive({ id, method, params, result, error }) {
    if (this.#closeReason) return;
    if (id === 0) this.#onHello(error);
    else if (method) this.#onPush(params);
    else if (typeof id === "number") this.#onReply(id, result, error);
    else if (error) this.#onPush({ subscription: id, error });
  }

  #onHello(error) {
    if (error?.data?.code === "unavailable") return this.#socket.close();
    if (error) return this.close(new BlackboardError(error));
    this.#signedIn = true;
    this.#failures = 0;
    for (const { request } of this.#unanswered.values()) this.#send(request);
    for (const stream of this.#subscriptions) this.#start(stream);
  }

  #onPush(push) {
    const stream = [...this.#subscriptions].find(({ id }) => id === push.subscription);
    if (!stream) return;
    if (push.error?.data?.code === "unavailable") return this.#socket.close();
    stream.after = push.cursor ?? stream.after;
    stream.pushes.push(push);
    stream.wake();
  }

  #onReply(id, result, error) {
    const call = this.#unanswered.get(id);
    if (!call) return;
    if (!error) return call.resolve(result);
    if (!["unavailable", "rate_limited"].includes(error.data?.code)) {
      return call.reject(new BlackboardError(error));
    }
    const resend = () => this.#signedIn && this.#unanswered.has(id) && this.#send(call.request);
    setTimeout(resend, 1000 * (error.data.retry_after ?? 0.5));
  }
}

async function main({ BLACKBOARD_URL: url, BLACKBOARD_TOKEN: token, BLACKBOARD_BOARD: board }) {
  const client = new Client({ url: url ?? "http://127.0.0.1:7477", token, board });
  try {
    const topic = { subject: "checkout", attribute: "root_cause" };
    const { seq } = await client.write("observe", { ...topic, value: "dns", confidence: 0.8 });
    console.log((await client.call("topic", topic)).why);
    for await (const event of client.subscribe({ types: ["observation.*"], after: "oldest" })) {
      console.log(event.seq, event.type, event.source, event.value);
      if (event.seq === seq) break;
    }
  } finally {
    client.close();
  }
}

if (process.argv[1] && import.meta.url === pathToFileURL(process.argv[1]).href) {
  await main(process.env);
}
