/** @type {typeof import("./api.js").directorySource} */
export function directorySource() {
  throw new Error("directorySource needs a file system, which a Worker lacks. Use forgeSource or a source of your own.");
}
