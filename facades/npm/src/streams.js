// Takes in a caller's bytes without holding more than a limit.

/** @typedef {AsyncIterable<Uint8Array<ArrayBuffer>> | Iterable<Uint8Array<ArrayBuffer>>} Chunks */

/** All the bytes, or one more than `limit`. @param {Chunks} input @param {number} limit */
export async function readPast(input, limit) {
  const chunks = [];
  let room = limit + 1;
  for await (const chunk of input) {
    chunks.push(chunk.subarray(0, room));
    room -= chunk.length;
    if (room <= 0) break;
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}
