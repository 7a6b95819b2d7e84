// jco's conventions for WIT resources and results.

/** The method that runs when a guest drops a resource. */
export const DISPOSE = Symbol.dispose ?? Symbol.for("dispose");

/** Thrown by an import, its `payload` becomes the error of a WIT result. */
export class WitError extends Error {
  /** @param {unknown} payload */
  constructor(payload) {
    super("a WIT result's error");
    this.payload = payload;
  }
}
