import { Connection, type ConnectOptions } from "./connection.js";
import type { Observation, Observe, Operations, Page, TaskLease, Welcome } from "./operations.js";
import { WRITES } from "./operations.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";

export interface CallOptions {
  /** Stops waiting, as with `AbortSignal.timeout(5000)`. A write may still be applied. */
  signal?: AbortSignal;
}

type Name = keyof Operations;
type Params<N extends Name> = Operations[N]["params"];
type Result<N extends Name> = Operations[N]["result"];
/** The parameters may be left out if none is required. */
type Arguments<N extends Name> =
  {} extends Params<N>
    ? [params?: Params<N>, options?: CallOptions]
    : [params: Params<N>, options?: CallOptions];
type Listing = { [N in Name]: Result<N> extends Page<unknown> ? N : never }[Name];
type Item<N extends Listing> = Result<N> extends Page<infer T> ? T : never;

/**
 * Connects to a board, which its first write creates. It fails at once if there is no server;
 * after that, it reconnects by itself until `close`.
 *
 * @throws {BlackboardError} `unavailable`, `unauthorized`, or `forbidden` for another's board.
 */
export async function connect(board = "default", options: ConnectOptions = {}): Promise<Board> {
  const connection = new Connection(board, options);
  await connection.session();
  return new Board(connection);
}

/** A connection to one board. Any number of calls may be in flight on it. */
export class Board {
  readonly #connection: Connection;
  readonly #task?: TaskLease;

  /** @internal */
  constructor(connection: Connection, task?: TaskLease) {
    this.#connection = connection;
    this.#task = task;
  }

  /** The board's name, the caller's name and role, and the server's version and limits. */
  get welcome(): Welcome {
    return this.#connection.welcome;
  }

  /**
   * Calls any operation. It is sent again after a reconnect, and a write takes effect only once.
   *
   * @throws {BlackboardError} After `unavailable`, a write may or may not have been applied.
   */
  async call<N extends Name>(name: N, ...[params, options]: Arguments<N>): Promise<Result<N>> {
    const fields = this.#task && WRITES.includes(name) ? { in_task: this.#task } : {};
    const result = await this.#connection.call(name, { ...fields, ...params }, options?.signal);
    return result as Result<N>;
  }

  /** Gives every item of a listing, such as `findings`, reading page after page. */
  async *list<N extends Listing>(
    name: N,
    ...[params, options]: Arguments<N>
  ): AsyncGenerator<Item<N>, void> {
    let position = {};
    while (true) {
      const reply = await this.#connection.call(name, { ...params, ...position }, options?.signal);
      const { items, next } = reply as Page<Item<N>>;
      yield* items;
      if (next === null) return;
      position = { page: next };
    }
  }

  /** Records what the caller has observed, and resolves once it is on disk. `value` is any JSON. */
  observe(
    subject: string,
    attribute: string,
    value: unknown,
    fields: Omit<Observe, "subject" | "attribute" | "value"> = {},
    options?: CallOptions,
  ): Promise<Observation> {
    return this.call("observe", { ...fields, subject, attribute, value }, options);
  }

  /**
   * Follows the board's events from the moment that it resolves, or from `after`.
   *
   * @throws {BlackboardError} `cursor_lost`, here or in the loop, if an event has been trimmed.
   */
  subscribe(options: SubscribeOptions = {}): Promise<Subscription> {
    return Subscription.open(this.#connection, options);
  }

  /** Closes the connection. Calls in flight fail, and loops over subscriptions end. */
  close(): void {
    this.#connection.close();
  }
}
