"""Holds a diff by symbol to Python's own parser.

Usage: python3 examples/compare-symbol-diff.py PROGRAM CLONE OLD NEW PATH
"""

import ast
import json
import subprocess
import sys
from collections.abc import Iterator

PROGRAM, CLONE, OLD, NEW, PATH = sys.argv[1:]


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", "-C", CLONE, *arguments], text=True)


def diff(**fields: object) -> str:
    request = {"base": OLD, "ref": NEW, "path": PATH, "output": "symbols", "max_bytes": 1_000_000, **fields}
    command = [PROGRAM, "call", "diff_repository", "--root", CLONE]
    return subprocess.check_output(command, input=json.dumps(request), text=True)


def heads(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each class and function outside a function, with its head."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield prefix + child.name, repr([ast.dump(base) for base in child.bases + child.keywords])
            yield from heads(child, f"{prefix}{child.name}.")
        elif isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            returns = child.returns and ast.dump(child.returns)
            yield prefix + child.name, f"{type(child).__name__} {ast.dump(child.args)} {returns}"
        else:
            yield from heads(child, prefix)


def definitions(ref: str) -> dict[tuple[str, str], set[str]]:
    found: dict[tuple[str, str], set[str]] = {}
    for path in git("ls-tree", "-r", "--name-only", ref, "--", PATH).splitlines():
        for symbol, head in heads(ast.parse(git("show", f"{ref}:{path}"))) if path.endswith(".py") else []:
            found.setdefault((path, symbol), set()).add(head)
    return found


answer = json.loads(diff(format="json"))
assert not answer["truncated"]
named = set()
renamed = {file["old_path"]: file["path"] for file in answer["files"] if "old_path" in file}
for file in answer["files"]:
    for change in file.get("symbols", []):
        named.add((file.get("old_path", file["path"]), change["symbol"]))
        named.add((change.get("old_path"), change.get("old_symbol")))

old, new = definitions(OLD), definitions(NEW)
now = {(path, symbol): new.get((renamed.get(path, path), symbol)) for path, symbol in old}
removed = {key for key in old if now[key] is None}
changed = {key for key in old if now[key] not in (None, old[key])}
print(f"{len(diff(format='text').encode())} bytes of text, for a patch of {len(git('diff', OLD, NEW, '--', PATH))}")
print(f"names {len(removed & named)} of {len(removed)} removed or moved, {len(changed & named)} of {len(changed)} changed")
for path, symbol in sorted((removed | changed) - named):
    print("missed", path, symbol)
