// The requests that a Cloudflare Worker serves at once share 128 MB, so there only a few calls run at a time.

/** @import { Deadline } from "./deadline.js" */

const MAX_CALLS = 3;
const POLL_MILLISECONDS = 20;
/** A request that its client has left is stopped without any clean-up, so a turn lapses unless it is renewed. */
const LAPSE_MILLISECONDS = 5000;

/** When each running call last renewed its turn. @type {Map<Deadline, number>} */
const running = new Map();

/** It polls, since Workers must not share a pending promise between requests. @param {Deadline} deadline */
export async function waitForTurn(deadline) {
  if (globalThis.navigator?.userAgent !== "Cloudflare-Workers") return;
  for (;;) {
    deadline.check();
    for (const [other, renewed] of running) if (Date.now() - renewed > LAPSE_MILLISECONDS) running.delete(other);
    if (running.size < MAX_CALLS) break;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
  const renew = () => running.set(deadline, Date.now());
  const timer = setInterval(renew, LAPSE_MILLISECONDS / 10);
  renew();
  deadline.atEnd(() => (clearInterval(timer), running.delete(deadline)));
}
