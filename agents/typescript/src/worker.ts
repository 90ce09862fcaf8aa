// An agent's worker in one process: it takes tasks, renews their leases, and reports outcomes.

import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import { Board } from "./board.js";
import type { Connection } from "./connection.js";
import { BlackboardError, hasCode } from "./errors.js";
import type {
  Assignment,
  Assignments,
  EndTask,
  Event,
  RegisterAgent,
  Renewal,
} from "./operations.js";
import { abortable, sleep, waitAtMost } from "./waits.js";

// Durations are in seconds.
const MAX_WORKER_LEASE = 10;
const MAX_POLL_WAIT = 30;
const CLEANUP_TIMEOUT = 2;
const SHUTDOWN_TIMEOUT = 3;
const MAX_TAKEN = 100;
const MAX_ERROR_CHARS = 16_000;
/** An event about an erasure is marked as erased, but never had a record. */
const ERASURE_TYPES = ["observation.forgotten", "memory.forgotten", "memory.expired"];

/** One call of a handler. A task is delivered at least once. */
export interface Task extends Pick<Assignment, "id" | "attempt" | "chain" | "events"> {
  /** The newest of `events`. */
  event: Event;
  /** Writes through it carry the task's chain, and are not repeated by a retry. */
  board: Board;
  /** Aborts when the task is no longer this worker's, or its grace period is over. */
  signal: AbortSignal;
}

/** If a handoff caused the task, what the handler returns is the reply. */
export type Handler = (task: Task) => unknown;

export interface WorkerOptions {
  /** How many tasks this process runs at once. Default: 1. */
  concurrency: number;
  /** How soon its tasks go to another process if this one dies or blocks. Default: 30. */
  lease: number;
  /** How long running tasks may take to finish when it stops. Default: 5. */
  grace: number;
  /** Gets each error that the worker outlives, such as a handler's. Default: `console.error`. */
  onError(error: Error): void;
}

interface Attempt {
  lease: Renewal;
  interrupt: AbortController;
}

/** An agent that is running in this process. */
export class Worker {
  /** The agent's own connection. It closes when the worker has stopped. */
  readonly board: Board;
  /** Resolves once it has stopped. Rejects if the server rejected it, as for a revoked token. */
  stopped!: Promise<void>;

  readonly #connection: Connection;
  readonly #spec: RegisterAgent;
  readonly #handlers: Map<string, Handler>;
  readonly #options: WorkerOptions;
  readonly #id = randomUUID();
  readonly #attempts = new Map<Attempt, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #graceOver = new AbortController();
  readonly #ended = new AbortController();
  #onSlotFreed = () => {};
  #version: string | null = null;

  private constructor(
    connection: Connection,
    spec: RegisterAgent,
    handlers: Map<string, Handler>,
    options: WorkerOptions,
  ) {
    this.board = new Board(connection);
    this.#connection = connection;
    this.#spec = spec;
    this.#handlers = handlers;
    this.#options = options;
  }

  /** @internal */
  static async join(
    connection: Connection,
    spec: RegisterAgent,
    handlers: Map<string, Handler>,
    options: WorkerOptions,
  ): Promise<Worker> {
    const worker = new Worker(connection, spec, handlers, options);
    for (const warning of await worker.#register()) {
      options.onError(new Error(`Agent "${worker.board.welcome.name}": ${warning}`));
    }
    await worker.#take(randomUUID(), 0, 0);
    worker.stopped = worker.#work();
    return worker;
  }

  /** Takes no more tasks. Running ones get `grace` seconds, and are then aborted and requeued. */
  stop(grace = this.#options.grace): Promise<void> {
    this.#stopping.abort();
    void sleep(grace, this.#ended.signal).then(() => this.#graceOver.abort());
    return this.stopped;
  }

  async #work(): Promise<void> {
    void this.#keepLeases();
    const polling = this.#poll();
    try {
      await abortable(polling, this.#stopping.signal);
    } catch (error) {
      if (error === this.#stopping.signal.reason) return;
      this.#stopping.abort();
      this.#graceOver.abort();
      throw error;
    } finally {
      // Leaving ends the poll. Whatever that still brings goes back to the queue.
      this.#onSlotFreed();
      const left = Promise.allSettled([this.board.call("leave", { worker: this.#id }), polling]);
      const drained = () => Promise.all(this.#attempts.values());
      await abortable(drained(), this.#graceOver.signal).catch(() => {});
      const reason = new BlackboardError("lease_lost", "The agent is stopping.");
      for (const { interrupt } of this.#attempts.keys()) interrupt.abort(reason);
      await waitAtMost(CLEANUP_TIMEOUT + SHUTDOWN_TIMEOUT, left.then(drained));
      this.#ended.abort();
      this.#connection.close();
    }
  }

  async #register(): Promise<string[]> {
    const registration = await this.board.call("register", { ...this.#spec, describe: true });
    this.#version = registration!.version;
    return registration!.warnings;
  }

  async #take(lease: string, most: number, wait: number): Promise<Assignments> {
    const own = { worker: this.#id, version: this.#version, seconds: this.#options.lease };
    const reply = await this.board.call("take_tasks", { ...own, lease, most, wait });
    if (!reply.outdated) return reply;
    await this.#register();
    return this.#take(lease, 0, 0);
  }

  async #poll(): Promise<void> {
    const { concurrency, lease: seconds } = this.#options;
    let wasRegistered = true;
    while (!this.#stopping.signal.aborted) {
      const most = Math.min(concurrency - this.#attempts.size, MAX_TAKEN);
      if (most === 0) {
        await new Promise<void>((resolve) => (this.#onSlotFreed = resolve));
        continue;
      }
      const [token, requested] = [randomUUID(), Date.now()];
      try {
        const reply = await this.#take(token, most, Math.min(seconds / 4, MAX_POLL_WAIT));
        const isLate = Date.now() - requested > (seconds * 1000) / 3;
        for (const assignment of reply.tasks) this.#start(assignment, token, isLate);
        if (wasRegistered && !reply.registered) {
          this.#report("was removed, or its board was. Restart it to store its triggers");
        }
        wasRegistered = reply.registered;
        if (reply.registered) continue;
      } catch (error) {
        if (hasCode(error, "unauthorized", "forbidden") || this.#connection.isClosed) throw error;
        this.#report("is waiting for its server", error);
      }
      await sleep(0.5, this.#stopping.signal);
    }
  }

  #start(assignment: Assignment, token: string, isLate: boolean): void {
    const { id } = assignment;
    const lease: Renewal = { kind: "task", id, token, seconds: this.#options.lease };
    const attempt = { lease, interrupt: new AbortController() };
    const ended = this.#run(assignment, attempt, isLate)
      .then((outcome) => this.board.call("end_task", { id, lease: token, ...outcome }))
      .catch((error) => this.#report(`could not store the end of ${id}`, error))
      .then(() => {
        this.#attempts.delete(attempt);
        this.#onSlotFreed();
      });
    this.#attempts.set(attempt, ended);
  }

  async #run(
    assignment: Assignment,
    { lease, interrupt: { signal } }: Attempt,
    isLate: boolean,
  ): Promise<Pick<EndTask, "outcome" | "error">> {
    // A task that was read late, as after a blocked event loop, may be another worker's by now.
    const isHeld = !isLate || (await this.board.call("renew", { leases: [lease] }))[0];
    if (!isHeld || signal.aborted || this.#stopping.signal.aborted) return { outcome: "returned" };
    const { id, events } = assignment;
    if (events.length > 0 && events.every(isErased)) return { outcome: "done" };
    const handler = this.#handlers.get(assignment.handler);
    if (!handler) {
      const problem =
        `has no handler "${assignment.handler}" for ${id}. Give that name as the option ` +
        "`handler` of the one that replaces it, or discard the task";
      this.#report(problem);
      return { outcome: "unhandled", error: `The agent ${problem}.` };
    }
    const board = new Board(this.#connection, { id: lease.id, lease: lease.token });
    // The handler starts in the next tick, so that the attempt is listed even if it blocks.
    const handling = Promise.resolve().then(() => this.#handle(assignment, handler, board, signal));
    try {
      await abortable(handling, signal);
      return { outcome: "done" };
    } catch (error) {
      if (signal.aborted) {
        await waitAtMost(CLEANUP_TIMEOUT, Promise.allSettled([handling]));
        return { outcome: "returned" };
      }
      this.#report(`failed in ${assignment.id}, attempt ${assignment.attempt}`, error);
      const limit = Math.min(MAX_ERROR_CHARS, this.board.welcome.limits.value_bytes / 8);
      // Going through UTF-8 replaces any half of a surrogate pair, which the server would refuse.
      return { outcome: "failed", error: Buffer.from(describe(error).slice(0, limit)).toString() };
    }
  }

  async #handle(
    assignment: Assignment,
    handler: Handler,
    board: Board,
    signal: AbortSignal,
  ): Promise<void> {
    const { id, attempt, chain, events } = assignment;
    const event = events.at(-1);
    if (!event) throw new Error("The task's events were trimmed, or this token may not read them.");
    const value = await handler({ id, attempt, chain, events, event, board, signal });
    signal.throwIfAborted();
    for (const { type, erased, run, reply } of events) {
      if (type !== "run.handoff" || erased) continue;
      await board.call("signal", { run: `${run}`, name: `${reply}`, value }).catch((error) => {
        if (!hasCode(error, "wrong_state", "run_cancelled")) throw error;
      });
    }
  }

  /** Renews the worker's presence and its tasks' leases, and aborts the tasks that it has lost. */
  async #keepLeases(): Promise<void> {
    const seconds = Math.min(this.#options.lease, MAX_WORKER_LEASE);
    const lease: Renewal = { kind: "worker", id: this.#id, token: this.#id, seconds };
    while (true) {
      await sleep(seconds / 3, this.#ended.signal);
      if (this.#ended.signal.aborted) return;
      const due: (Partial<Attempt> & { lease: Renewal })[] = [{ lease }, ...this.#attempts.keys()];
      while (due.length > 0) {
        const batch = due.splice(0, this.board.welcome.limits.list_items);
        const leases = batch.map((each) => each.lease);
        // If this fails, so does the poll, which reports it.
        const held = await this.board.call("renew", { leases }).catch((): boolean[] => []);
        for (const [index, { lease, interrupt }] of batch.entries()) {
          if (held[index] !== false) continue;
          const message = `${lease.id} was discarded, or given to another worker.`;
          interrupt?.abort(new BlackboardError("lease_lost", message));
        }
      }
    }
  }

  #report(problem: string, cause?: unknown): void {
    const message = `Agent "${this.board.welcome.name}" ${problem}.`;
    this.#options.onError(new Error(message, cause === undefined ? {} : { cause }));
  }
}

function isErased({ erased, type }: Event): boolean {
  return Boolean(erased) && !ERASURE_TYPES.includes(type);
}

/** An error's stack and causes, without its other fields: an HTTP client's hold its headers. */
function describe(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return inspect(error);
  const hasCause = error.cause !== undefined && depth < 5;
  const cause = hasCause ? `\nCaused by: ${describe(error.cause, depth + 1)}` : "";
  return `${error.stack ?? error}${cause}`;
}
