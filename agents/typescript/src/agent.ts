import { createHash } from "node:crypto";
import { Connection, type ConnectOptions } from "./connection.js";
import { BlackboardError } from "./errors.js";
import type { Condition, RegisterAgent, Trigger } from "./operations.js";
import { toJson } from "./session.js";
import type { EventPattern } from "./subscription.js";
import { type Handler, Worker, type WorkerOptions } from "./worker.js";

/** Durations are in seconds. */
export interface AgentOptions
  extends
    Omit<ConnectOptions, "name">,
    Partial<WorkerOptions>,
    Omit<RegisterAgent, "triggers" | "describe" | "idempotency_key" | "in_task"> {
  /** The board's name. Default: `"default"`. */
  board?: string;
}

/** Which events wake a handler, and how they become tasks. The text filters take `*`. */
export interface TriggerOptions
  extends Omit<Condition, "type">, Omit<Trigger, "handler" | "conditions" | "schedule"> {
  /** The name that queued tasks carry. By default it is made from the filters. */
  handler?: string;
}

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/**
 * Named handlers. Their triggers are stored on the board, so tasks queue while the agent is down.
 * Any number of processes may run under one name, and share its queue.
 */
export class Agent {
  readonly #options: AgentOptions;
  readonly #triggers: Trigger[] = [];
  readonly #handlers = new Map<string, Handler>();
  #hasStarted = false;

  constructor(
    readonly name: string,
    options: AgentOptions = {},
  ) {
    const { concurrency = 1, lease = 30, grace = 5 } = options;
    check(
      Number.isInteger(concurrency) && concurrency > 0,
      "concurrency",
      "a whole number above 0",
    );
    check(lease > 0, "lease", "above 0 seconds");
    check(grace >= 0, "grace", "0 seconds or more");
    this.#options = options;
  }

  /** Declares a handler for each matching event. If it throws, the task is tried again. */
  on(type: EventPattern, handler: Handler): this;
  on(type: EventPattern, options: TriggerOptions, handler: Handler): this;
  on(type: EventPattern, ...rest: [Handler] | [TriggerOptions, Handler]): this {
    const [options, handler] = rest.length === 1 ? [{}, ...rest] : rest;
    if (this.#hasStarted) {
      const message = "The agent has stored its triggers. Declare them all before it starts.";
      throw new BlackboardError("wrong_state", message);
    }
    check(typeof handler === "function", "handler", "a function");
    const { namespace, subject, attribute, source, values, min_confidence, ...trigger } =
      options as TriggerOptions;
    const condition = { type, namespace, subject, attribute, source, values, min_confidence };
    const name = trigger.handler ?? this.#nameFor(condition);
    check(!this.#handlers.has(name), "handler", "a name that no other handler has");
    this.#handlers.set(name, handler);
    this.#triggers.push({ ...trigger, handler: name, conditions: [condition] });
    return this;
  }

  /**
   * Declares a handler that runs when this agent is asked about an attribute, which is a pattern.
   * The handler answers by observing. If it does not, the next agent is asked.
   */
  answers(attribute: string, handler: Handler): this;
  answers(attribute: string, options: TriggerOptions, handler: Handler): this;
  answers(attribute: string, ...rest: [Handler] | [TriggerOptions, Handler]): this {
    const [options, handler] = rest.length === 1 ? [{}, ...rest] : rest;
    return this.on("topic.asked", { ...options, attribute }, handler);
  }

  /** A function's own name would not do: it may have none, and a bundler changes it. */
  #nameFor(condition: Condition): string {
    const digest = createHash("sha256").update(toJson(condition)).digest("hex");
    const stem = `${condition.type}:${digest.slice(0, 8)}`;
    let name = stem;
    for (let number = 2; this.#handlers.has(name); number++) name = `${stem}#${number}`;
    return name;
  }

  /**
   * Stores the triggers, and starts to take tasks. It goes on until the worker's `stop`.
   *
   * @throws {BlackboardError} As `connect` does, or `invalid_input` for a trigger or an option.
   */
  async start(): Promise<Worker> {
    const { board = "default", url, token, reconnect_timeout, ...rest } = this.#options;
    const { concurrency = 1, lease = 30, grace = 5, onError = console.error, ...settings } = rest;
    const connection = new Connection(board, { url, token, reconnect_timeout, name: this.name });
    try {
      await connection.session();
      this.#hasStarted = true;
      const spec = { ...settings, triggers: this.#triggers };
      const options = { concurrency, lease, grace, onError };
      return await Worker.join(connection, spec, this.#handlers, options);
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /**
   * Runs the agent until SIGTERM or Ctrl-C, then finishes or requeues its tasks. A second signal
   * skips the grace period.
   *
   * @throws {BlackboardError} As `start` does, or `unauthorized` once its token is revoked.
   */
  async serveForever(): Promise<void> {
    const starting = this.start();
    let signals = 0;
    const stop = () => {
      const grace = signals++ ? 0 : undefined;
      starting.then((worker) => worker.stop(grace)).catch(() => {}); // It is thrown below.
    };
    for (const signal of SIGNALS) process.on(signal, stop);
    try {
      await (
        await starting
      ).stopped;
    } finally {
      for (const signal of SIGNALS) process.off(signal, stop);
    }
  }
}

function check(isValid: boolean, field: string, expected: string): void {
  if (!isValid)
    throw new BlackboardError("invalid_input", `${field} must be ${expected}.`, { field });
}
