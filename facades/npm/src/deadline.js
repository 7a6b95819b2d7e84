/** The longest delay that `setTimeout` takes. */
const MAX_DELAY = 2 ** 31 - 1;

export class TimeUp extends Error {}

/** The time limit and lifetime of one call. When it ends, so does every request and stream that it started. */
export class Deadline {
  #controller = new AbortController();
  #started = performance.now();
  #limit;
  /** @type {Set<() => void>} */
  #cleanups = new Set();

  /** @param {number} seconds */
  constructor(seconds) {
    this.#limit = seconds * 1000;
  }

  get signal() {
    return this.#controller.signal;
  }

  timeLeft() {
    const spent = (performance.now() - this.#started) / this.#limit;
    if (spent >= 1) return "spent";
    return spent > 2 / 3 ? "short" : "plenty";
  }

  /** No timer fires while a guest runs without waiting, so its imports look at the clock. */
  check() {
    if (performance.now() - this.#started > this.#limit) this.#controller.abort(new TimeUp());
    this.signal.throwIfAborted();
  }

  /** @param {() => void} cleanup @returns {() => void} Runs it early. */
  atEnd(cleanup) {
    if (this.signal.aborted) cleanup();
    this.#cleanups.add(cleanup);
    return () => {
      if (this.#cleanups.delete(cleanup)) cleanup();
    };
  }

  /**
   * Rejects with `TimeUp`, or with the reason of the caller's signal, without waiting for `work`.
   * @template T @param {() => Promise<T>} work @param {AbortSignal | undefined} callerSignal
   * @returns {Promise<T>}
   */
  async run(work, callerSignal) {
    callerSignal?.throwIfAborted();
    const { signal } = this;
    const timer = setTimeout(() => this.#controller.abort(new TimeUp()), Math.min(this.#limit, MAX_DELAY));
    const cancel = () => this.#controller.abort(callerSignal?.reason);
    callerSignal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason));
        work().then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      callerSignal?.removeEventListener("abort", cancel);
      for (const cleanup of this.#cleanups) cleanup();
      this.#controller.abort();
    }
  }
}
