/** A Worker has JSPI instead. */
export function performInThread() {
  throw new Error("A Worker has no threads.");
}
