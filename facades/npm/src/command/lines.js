const NEWLINE = 10;

/**
 * Each line of `input`. One that is longer than `limit` is cut soon past it. Unlike `node:readline`,
 * it holds no more than that, and reads nothing until the next line is asked for.
 * @param {AsyncIterable<Buffer>} input @param {number} limit
 */
export async function* lines(input, limit) {
  /** @type {Buffer[]} */
  let pieces = [];
  let length = 0;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      if (length <= limit) pieces.push(chunk.subarray(start, end));
      length += end - start;
      start = end + 1;
      if (newline < 0) break;
      yield Buffer.concat(pieces);
      [pieces, length] = [[], 0];
    }
  }
  if (length > 0) yield Buffer.concat(pieces);
}
