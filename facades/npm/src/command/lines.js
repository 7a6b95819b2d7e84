const NEWLINE = 10;

/**
 * Each line of `input`, or null for one that is longer than `limit`. Unlike `node:readline`, it
 * holds no more than that, and reads nothing until the next line is asked for.
 * @param {AsyncIterable<Buffer>} input @param {number} limit
 */
export async function* lines(input, limit) {
  /** @type {Buffer[]} */
  let pieces = [];
  let length = 0;
  const take = () => (length > limit ? null : Buffer.concat(pieces));
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      length += end - start;
      if (length <= limit) pieces.push(chunk.subarray(start, end));
      start = end + 1;
      if (newline < 0) break;
      yield take();
      [pieces, length] = [[], 0];
    }
  }
  if (length > 0) yield take();
}
