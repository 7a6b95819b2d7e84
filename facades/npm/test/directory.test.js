// directorySource, with JSPI and without.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { createReader, directorySource } from "repo-reader";

/** Runs `check` on a new directory that holds these files. */
const withFiles = (files, check) => async () => {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "repo-reader-")));
  try {
    for (const [path, text] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(top, path)), { recursive: true });
      fs.writeFileSync(join(top, path), text);
    }
    await check(top);
  } finally {
    fs.rmSync(top, { recursive: true });
  }
};

function git(directory, ...words) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  execFileSync("git", [...identity, ...words], { cwd: directory, env, stdio: "pipe" });
}

function commitAll(directory) {
  git(directory, "init", "--initial-branch=main");
  git(directory, "add", "--all");
  git(directory, "commit", "--message=All");
}

/** Each file's content, or else its error code. */
async function read(directory, files, options = {}) {
  const reader = await createReader({ source: directorySource(directory), ...options });
  return (await reader.readRepositoryFiles({ files })).map((result) => result.content ?? result.error.code);
}

const atMain = (path) => ({ path, ref: "main" });

test(
  "a clone is read as it stands and at a ref, from loose objects and from a pack",
  withFiles({ "a.txt": "old\n" }, async (top) => {
    commitAll(top);
    fs.writeFileSync(join(top, "a.txt"), "new\n");
    assert.deepEqual(await read(top, ["a.txt", atMain("a.txt"), join(top, "a.txt")]), ["new\n", "old\n", "new\n"]);
    git(top, "gc");
    assert.deepEqual(await read(pathToFileURL(top), [atMain("a.txt")]), ["old\n"]);
  }),
);

test(
  "no path, link or project name leads out of the directory",
  withFiles({ "inside/a.txt": "a\n", "inside-too/b.txt": "outside\n" }, async (top) => {
    const [inside, outside] = [join(top, "inside"), join(top, "inside-too")];
    fs.symlinkSync("../inside-too", join(inside, "up"));
    fs.symlinkSync(join(outside, "b.txt"), join(inside, "absolute"));
    fs.symlinkSync("a.txt", join(inside, "near"));
    const paths = ["../inside-too/b.txt", "up/b.txt", "absolute", join(outside, "b.txt"), "near"];
    assert.deepEqual(await read(inside, paths), ["invalid_path", "invalid_path", "invalid_path", "not_found", "a\n"]);

    const reader = await createReader({ source: directorySource(inside) });
    await assert.rejects(reader.readRepositoryFiles({ project_path: outside, files: ["b.txt"] }), {
      code: "project_not_found",
    });
    assert.doesNotMatch(await reader.call("search_repository", { pattern: "side$", regex: true }), /"outside"/);
  }),
);

test(
  "a symlink in .git does not lead to another repository's objects",
  withFiles({ "inside/a.txt": "a\n", "other/b.txt": "outside\n" }, async (top) => {
    const [inside, other] = [join(top, "inside"), join(top, "other")];
    [inside, other].forEach(commitAll);
    for (const name of ["objects", "refs"]) {
      fs.rmSync(join(inside, ".git", name), { recursive: true });
      fs.symlinkSync(join(other, ".git", name), join(inside, ".git", name));
    }
    assert.deepEqual(await read(other, [atMain("b.txt")]), ["outside\n"]);
    const reader = await createReader({ source: directorySource(inside) });
    assert.match(await reader.call("read_repository_files", { files: [atMain("b.txt")] }), /"error"/);
  }),
);

test(
  "one package of a monorepo has the refs and the exclusion files above it, and nothing else",
  withFiles({ ".aiignore": "secret.txt\n", "top.txt": "top\n", "pkg/a.txt": "a\n", "pkg/secret.txt": "s\n" }, async (top) => {
    commitAll(top);
    const files = [atMain("a.txt"), "secret.txt", atMain("secret.txt"), "../top.txt", join(top, "top.txt")];
    assert.deepEqual(await read(join(top, "pkg"), files), ["a\n", "excluded", "excluded", "invalid_path", "not_found"]);
    const reader = await createReader({ source: directorySource(join(top, "pkg")) });
    for (const project_path of [top, `${top}/.git/..`]) {
      await assert.rejects(reader.readRepositoryFiles({ project_path, files: ["top.txt"] }), { code: "project_not_found" });
    }
  }),
);

test(
  "a linked worktree, a bare repository and a clone that borrows its objects have refs",
  withFiles({ "main/a.txt": "a\n" }, async (top) => {
    commitAll(join(top, "main"));
    git(join(top, "main"), "worktree", "add", "../linked");
    git(top, "clone", "--bare", "main", "bare.git");
    git(top, "clone", "--shared", "main", "shared");
    for (const name of ["linked", "bare.git", "shared"]) assert.deepEqual(await read(join(top, name), [atMain("a.txt")]), ["a\n"]);
  }),
);

test(
  "a FIFO is refused, and a forge in the environment is not read",
  withFiles({ "a.txt": "a\n" }, async (top) => {
    execFileSync("mkfifo", [join(top, "pipe")]);
    assert.deepEqual(await read(top, ["pipe", "a.txt"]), ["unreadable", "a\n"]);
    const env = { REPO_READER_GITEA_URL: "https://gitea.invalid" };
    const reader = await createReader({ source: directorySource(top), env });
    assert.match(await reader.call("list_repository_files", { project_path: "gitea:a/b" }), /No forge is configured/);
  }),
);

test(
  "what is no directory to serve is named at once",
  withFiles({ "a.txt": "", ".git/config": "", ".jj/repo": "" }, (top) => {
    assert.throws(() => directorySource(join(top, "gone")), /cannot open the root .*gone/);
    assert.throws(() => directorySource(join(top, "a.txt")), /is not a directory/);
    assert.throws(() => directorySource(join(top, ".git")), /is inside \.git/);
    assert.throws(() => directorySource(join(top, ".jj")), /is inside \.jj/);
    assert.throws(() => directorySource(""), /must not be empty/);
  }),
);

test(
  "the exclusion files above a package apply when .git is a symlink that leads elsewhere",
  withFiles({ "repo/.aiignore": "pkg/secret.txt\n", "repo/pkg/secret.txt": "s\n", "repo/pkg/a.txt": "a\n" }, async (top) => {
    commitAll(join(top, "repo"));
    fs.renameSync(join(top, "repo/.git"), join(top, "elsewhere"));
    fs.symlinkSync("../elsewhere", join(top, "repo/.git"));
    assert.deepEqual(await read(join(top, "repo/pkg"), ["a.txt", "secret.txt"]), ["a\n", "excluded"]);
  }),
);

test(
  "a damaged pack index does not hide a short id that is found elsewhere",
  withFiles({ "a.txt": "a\n" }, async (top) => {
    commitAll(top);
    const ref = execFileSync("git", ["rev-parse", "--short", "HEAD"], { cwd: top }).toString().trim();
    for (const ending of ["idx", "pack"]) fs.writeFileSync(join(top, `.git/objects/pack/pack-0.${ending}`), "junk");
    assert.deepEqual(await read(top, [{ path: "a.txt", ref }]), ["a\n"]);
  }),
);

// Node's own functions are wrapped, so that the swap comes at the worst moment: just before the step that it is to mislead.
for (const system of ["with /proc", "without /proc"]) {
  for (const [step, tool, request, expected] of [
    ["openSync", "read_repository_files", { files: ["sub/a.txt"] }, /inside/],
    ["readdirSync", "list_repository_files", { path: "sub" }, /a\.txt/],
  ]) {
    test(
      `a directory that becomes a symlink just before ${step} leads nowhere, ${system}`,
      withFiles({ "root/sub/a.txt": "inside\n", "other/a.txt": "outside\n", "other/outside": "" }, async (top) => {
        const [real, sub] = [createRequire(import.meta.url)("node:fs"), join(top, "root/sub")];
        const [original, reader] = [{ ...real }, await createReader({ source: directorySource(join(top, "root")) })];
        const target = step === "openSync" ? join(sub, "a.txt") : sub;
        let hasSwapped = false;
        real.existsSync = (path) => (system === "with /proc" || !path.startsWith("/proc")) && original.existsSync(path);
        real[step] = (path, ...rest) => {
          if (!hasSwapped && original.existsSync(path) && original.realpathSync.native(path) === target) {
            hasSwapped = true;
            original.renameSync(sub, `${sub}-moved`);
            original.symlinkSync("../other", sub);
          }
          return original[step](path, ...rest);
        };
        syncBuiltinESMExports();
        try {
          const answer = await reader.call(tool, request);
          assert.ok(hasSwapped);
          assert.doesNotMatch(answer, /outside(\\n)?"/);
          if (system === "with /proc") assert.match(answer, expected);
        } finally {
          Object.assign(real, { existsSync: original.existsSync, [step]: original[step] });
          syncBuiltinESMExports();
        }
      }),
    );
  }
}
