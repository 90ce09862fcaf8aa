/** Settles as the promise does, or rejects with the signal's reason if that aborts first. */
export function abortable<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** Settles as the promise does, or rejects with the error at the deadline, if there is one. */
export function before<T>(
  deadline: number | undefined,
  promise: Promise<T>,
  error: unknown,
): Promise<T> {
  return new Promise((resolve, reject) => {
    promise.then(resolve, reject);
    if (deadline === undefined) return;
    waitAtMost((deadline - Date.now()) / 1000, promise).then(() => reject(error), reject);
  });
}

/** Waits for the promise, but no longer than `seconds`. It leaves no timer behind. */
export async function waitAtMost(seconds: number, promise: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  // A longer delay would overflow, and fire at once.
  const delay = Math.min(Math.max(seconds, 0) * 1000, 2 ** 31 - 1);
  const timeout = new Promise((resolve) => (timer = setTimeout(resolve, delay)));
  await Promise.race([promise, timeout]).finally(() => clearTimeout(timer));
}

/** Waits for `seconds`, or until the signal aborts. */
export async function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return;
  let wake = () => {};
  const aborted = new Promise<void>((resolve) => (wake = resolve));
  signal?.addEventListener("abort", wake);
  await waitAtMost(seconds, aborted);
  signal?.removeEventListener("abort", wake);
}
