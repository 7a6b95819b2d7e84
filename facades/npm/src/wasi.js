// As much of WASI as the forge source imports: clocks, polling, and outgoing HTTP over `fetch`.

import { httpImports } from "./wasi-http.js";
import { InputStream, IoError, OutputStream, Pollable } from "./wasi-io.js";

/** @import { Deadline } from "./deadline.js" */
/** @import { Fetch } from "./wasi-http.js" */

export const now = () => BigInt(Math.round(performance.now() * 1e6));

/** @param {Deadline} deadline @param {Fetch} fetcher */
export function wasiImports(deadline, fetcher = fetch) {
  /** @param {bigint} nanoseconds */
  function subscribeDuration(nanoseconds) {
    /** @type {ReturnType<typeof setTimeout>} */
    let timer;
    const delay = Math.min(Math.ceil(Number(nanoseconds) / 1e6), 2 ** 31 - 1);
    return new Pollable(
      new Promise((resolve) => (timer = setTimeout(resolve, delay))),
      deadline.atEnd(() => clearTimeout(timer)),
    );
  }

  /** @param {Pollable[]} pollables */
  async function poll(pollables) {
    await Promise.race(pollables.map((pollable) => pollable.block()));
    return Uint32Array.from(pollables.flatMap((pollable, index) => (pollable.ready() ? [index] : [])));
  }

  function wallTime() {
    const milliseconds = Date.now();
    return { seconds: BigInt(Math.floor(milliseconds / 1000)), nanoseconds: (milliseconds % 1000) * 1e6 };
  }

  return {
    "wasi:clocks/monotonic-clock": { now, subscribeDuration },
    "wasi:clocks/wall-clock": { now: wallTime },
    "wasi:io/error": { Error: IoError },
    "wasi:io/poll": { Pollable, poll },
    "wasi:io/streams": { InputStream, OutputStream },
    ...httpImports(deadline, fetcher),
  };
}
