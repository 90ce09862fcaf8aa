import { randomUUID } from "node:crypto";
import type { Connection } from "./connection.js";
import { BlackboardError, hasCode } from "./errors.js";
import type { Event, Events, EventType, Subscribe } from "./operations.js";
import { type Session, toJson } from "./session.js";
import { sleep } from "./waits.js";

/** An event type, or a pattern in which `*` matches any text. */
export type EventPattern = EventType | `${string}*${string}`;

/** Every filter is a pattern. */
export interface SubscribeOptions extends Omit<Subscribe, "subscription" | "types"> {
  types?: EventPattern[];
}

/** Events in order, without a gap or a repeat across reconnects. Leaving the loop closes it. */
export class Subscription implements AsyncIterable<Event> {
  /** The position after the last event that it gave. Pass it as `after` to resume from there. */
  cursor = "";

  readonly #connection: Connection;
  readonly #options: SubscribeOptions;
  readonly #id = randomUUID();
  readonly #events = this.#read();
  #session?: Session;
  #pushes: (Events | BlackboardError)[] = [];
  #wake = () => {};
  #isClosed = false;

  private constructor(connection: Connection, options: SubscribeOptions) {
    this.#connection = connection;
    this.#options = options;
  }

  /** @internal */
  static async open(connection: Connection, options: SubscribeOptions): Promise<Subscription> {
    const subscription = new Subscription(connection, options);
    await subscription.#subscribe();
    return subscription;
  }

  [Symbol.asyncIterator](): AsyncIterator<Event> {
    return this.#events;
  }

  /** Ends it, and with that any loop over it. */
  close(): void {
    this.#isClosed = true;
    this.#unsubscribe();
    this.#wake();
  }

  get #isOpen(): boolean {
    return !this.#isClosed && !this.#connection.isClosed;
  }

  /** Starts after the cursor. It waits for as long as the server is unreachable. */
  async #subscribe(): Promise<void> {
    while (this.#isOpen) {
      this.#unsubscribe();
      try {
        const session = await this.#connection.session();
        if (!this.#isOpen) return;
        this.#session = session;
        session.listeners.set(this.#id, (push) => {
          this.#pushes.push(push);
          this.#wake();
        });
        const after = this.cursor || this.#options.after;
        const params = toJson({ ...this.#options, after, subscription: this.#id });
        this.cursor = ((await session.request("subscribe", params)) as Events).cursor;
        return;
      } catch (error) {
        this.#unsubscribe();
        if (!hasCode(error, "unavailable")) throw error;
        await sleep(0.1);
      }
    }
  }

  #unsubscribe(): void {
    this.#session?.listeners.delete(this.#id);
    this.#session?.notify("unsubscribe", { subscription: this.#id });
    this.#session = undefined;
    this.#pushes = [];
  }

  async *#read(): AsyncGenerator<Event> {
    try {
      while (this.#isOpen) {
        const push = this.#pushes.shift();
        if (!push) {
          await new Promise<void>((resolve) => (this.#wake = resolve));
        } else if (push instanceof BlackboardError) {
          if (push.code !== "unavailable") throw push;
          await this.#subscribe();
        } else {
          for (const event of push.events) {
            this.cursor = event.cursor;
            yield event;
            if (!this.#isOpen) return;
          }
          this.cursor = push.cursor;
          // Only now, so that a slow reader slows the server and nothing piles up here.
          this.#session?.notify("acknowledge", { subscription: this.#id });
        }
      }
    } finally {
      this.close();
    }
  }
}
