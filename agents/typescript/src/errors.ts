import type { ErrorCode } from "./operations.js";

/** Every error of a call. The message names the cause and the fix. */
export class BlackboardError extends Error {
  override readonly name = "BlackboardError";

  constructor(
    /** A stable code to branch on. */
    readonly code: ErrorCode,
    message: string,
    /** The same facts for a program, such as the `field` or `limit` concerned. */
    readonly details: { [name: string]: unknown } = {},
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BlackboardError {
  return error instanceof BlackboardError && codes.includes(error.code);
}
