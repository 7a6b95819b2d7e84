"""Accounts of a file's definitions that owe nothing to tree-sitter.

Each oracle takes paths. It returns for each a list of (name, first line, last line, is required), or
None if it cannot parse the file. Those that are programs read the paths from standard input, and print
one line of JSON for each.

Functions, methods, types and tests are required. The other entries, such as variables, only show that a
symbol of ours is not false. The name is None where any will do, and the last line where it is not known.
"""

import ast
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[2] / "target/debug/examples"

# A line that holds only a macro's call, with no body below. ctags gives it the body of the next function.
LONE_MACRO = re.compile(r"^[ \t]*[A-Z_\d]+\(.*\)[ \t]*$(?!\s*(?:[{:]|const\b|[A-Z_]+\(.*\) \{))", re.M)

Entry = tuple[str | None, int, int | None, bool]
Accounts = list[list[Entry] | None]


def read(path: str | Path) -> str:
    return Path(path).read_bytes().decode(errors="replace").replace("\r\n", "\n")


def json_lines(command: Iterable[str | Path], paths: Iterable[str], directory: Path | None = None) -> list[Any]:
    names = "".join(f"{path}\n" for path in paths)
    output = subprocess.run(command, input=names, cwd=directory, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def python(paths: list[str]) -> Accounts:
    def definitions(path: str) -> list[Entry] | None:
        try:
            tree = ast.parse(read(path).removeprefix("\ufeff"))
        except SyntaxError:
            return None
        found = []
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                first = min(part.lineno for part in [node, *node.decorator_list])
                found.append((node.name, first, node.end_lineno, True))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id.isupper():
                found.append((node.id, node.lineno, None, False))
        return found

    return [definitions(path) for path in paths]


def program(*command: str | Path) -> Callable[[list[str]], Accounts]:
    return lambda paths: json_lines(command, paths)


def references(*command):
    return lambda directory, places: json_lines(command, map(json.dumps, places), directory)


babel = program("node", HERE / "babel.cjs")
go_parser = program("go", "run", HERE / "outline.go")
javac = program("java", HERE / "Outline.java")
prism = program("ruby", HERE / "outline.rb")
syn = program(EXAMPLES / "syn-outline")


def markdown_it(paths: list[str]) -> Accounts:
    def sections(path: str) -> Iterator[Entry]:
        text = re.sub(r"\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), read(path), flags=re.S)
        tokens, lines = MarkdownIt().parse(text), text.split("\n")
        headings = [(start, words) for start, words in zip(tokens, tokens[1:]) if start.type == "heading_open"]
        for index, (start, words) in enumerate(headings):
            end = next((later.map[0] for later, _ in headings[index + 1 :] if later.tag <= start.tag), len(lines))
            while not lines[end - 1].strip():
                end -= 1
            parts = (part.content for part in words.children if part.type in ("text", "code_inline", "image"))
            yield "".join(parts), start.map[0] + 1, end, True

    return [list(sections(path)) for path in paths]


def ctags(paths: list[str]) -> Accounts:
    kinds = {"function", "func", "method", "singletonMethod", "class", "struct", "interface", "trait", "module"}
    found = {path: [] for path in paths}
    command = ["ctags", "--output-format=json", "--fields=+neK", "--extras=-{anonymous}", "--sort=no", "-L", "-"]
    command[1:1] = ["--kinds-c=+px", "--kinds-c++=+px", "-Doverride=", "-Dfriend=", *annotation_macros(paths)]

    def add(originals: dict[str, str], may_require: bool) -> None:
        for tag in json_lines(command, originals):
            if "kind" in tag and not tag["name"].startswith(("__anon", "AnonymousFunction", "AnonymousClass")):
                entry = tag["name"], tag["line"], tag.get("end"), may_require and tag["kind"] in kinds
                found[originals[tag["path"]]].append(entry)

    add({path: path for path in paths}, True)
    # ctags passes over most `#else` branches, concepts, `::Type name()` and `const T name = T{1};`.
    # It finds them in a copy.
    with tempfile.TemporaryDirectory() as directory:
        copies = {f"{directory}/{index}{Path(path).suffix}": path for index, path in enumerate(paths)}
        for copy, path in copies.items():
            text = re.sub(r"(?m)^[ \t]*#[ \t]*(if|el|endif).*", "", read(path))
            text = LONE_MACRO.sub("", text)
            text = re.sub(r"(?<![\w>])::", "", re.sub(r"\bconcept(?= \w+ *=)", "using", text))
            Path(copy).write_text(re.sub(r"(?<=[\w>])\{[^{};\n]*\}", "()", text))
        add(copies, False)
    for path, tags in found.items():
        text = read(path)
        macros = {text.count("\n", 0, match.start()) + 1 for match in LONE_MACRO.finditer(text)}
        tags[:] = [tag for tag in tags if not (tag[0].isupper() and tag[1] in macros)]
        # It also takes Bash's `list=()` for a function.
        tags[:] = [tag for tag in tags if not (path.endswith("sh") and tag[0].endswith("="))]
        if any(end is None and required for _, _, end, required in tags):
            code = code_alone(path)
            starts = [0] + [line_break.end() for line_break in re.finditer("\n", code)]
            tags[:] = [
                (name, line, end or (closing_line(code, starts[line - 1]) if required else None), required)
                for name, line, end, required in tags
            ]
    return list(found.values())


def annotation_macros(paths: list[str]) -> list[str]:
    """Options that make ctags skip the macros which a project defines as nothing, or as an attribute."""
    definition = re.compile(
        r"^\s*#\s*define +(\w{4,})(\([^)]*\))?(?:[ \t]*$|[\s\\]+(?:\w*(?:attribute|ATTRIBUTE|declspec|_Pragma)|\[\[))", re.M
    )
    top = Path(os.path.commonpath([Path(path).parent for path in paths]))
    found = {match[1]: match[2] for header in top.rglob("*.h") for match in definition.finditer(read(header))}
    guard = re.compile(r"_H(PP)?_*$")
    return [f"-D{name}{'(...)' if arguments else ''}=" for name, arguments in found.items() if not guard.search(name)]


def keywords(paths: list[str]) -> Accounts:
    """For Kotlin and Swift, where a keyword starts every definition."""
    head = re.compile(
        r"(?<![:.\w])(?:(?:fun|func)\s+(?:<[^(]*?>\s*)?(?:[\w<>?,*. ]+\.)?(\w+|`.+?`)\s*[(<]"
        r"|(?<!import )(?:class|interface|object|struct|enum|protocol|actor) +([A-Z]\w*)|(init)\??[(<])"
    )

    def definitions(path: str) -> Iterator[Entry]:
        code = code_alone(path)
        for match in head.finditer(code):
            name = match[match.lastindex].strip("`")
            if name == "init" and path.endswith(".kt"):
                continue
            yield name, code.count("\n", 0, match.start()) + 1, closing_line(code, match.start(), one_line_head=True), True

    return [list(definitions(path)) for path in paths]


def code_alone(path: str) -> str:
    """The text with its comments and strings blanked, as Pygments tells them."""
    tokens = get_lexer_for_filename(path, stripnl=False).get_tokens(read(path))
    return "".join(re.sub(r"[^\n]", " ", text) if kind in Comment or kind in String else text for kind, text in tokens)


def closing_line(code: str, start: int, one_line_head: bool = False) -> int | None:
    """The line of the brace that closes the definition at `start`, if it has a body in braces."""
    depth = 0
    for mark in re.compile(r"[(){};=\n]").finditer(code, start):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth == 0 and mark[0] == "}":
            return code.count("\n", 0, mark.start()) + 1
        if depth < 0 or depth == 0 and (mark[0] in ";=" or mark[0] == "\n" and one_line_head):
            return None
    return None
