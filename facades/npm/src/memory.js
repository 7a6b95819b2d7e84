/** @type {typeof import("./api.js").memorySource} */
export function memorySource(files) {
  const stored = new Map(
    Object.entries(files).map(([path, content]) => {
      if (path.split("/").some((part) => ["", ".", ".."].includes(part))) {
        throw new TypeError(`${JSON.stringify(path)} is not a plain relative path, such as "src/a.txt".`);
      }
      return [path, typeof content === "string" ? new TextEncoder().encode(content) : content];
    }),
  );
  return {
    read: (path) => stored.get(path),
    list: (prefix) =>
      [...stored].filter(([path]) => path.startsWith(prefix)).map(([path, bytes]) => ({ path, size: bytes.length })),
  };
}
