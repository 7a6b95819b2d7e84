"""Accounts of a file's functions, methods and classes that owe nothing to tree-sitter.

Each oracle takes paths and returns, for each, a list of (name, first line, last line). The last
line is None where the oracle cannot tell it.
"""

import ast
import json
import re
import subprocess
from pathlib import Path

from markdown_it import MarkdownIt
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "target/debug/examples"


def read(path):
    return Path(path).read_bytes().decode(errors="replace").replace("\r\n", "\n")


def json_lines(command, paths):
    names = "".join(f"{path}\n" for path in paths)
    output = subprocess.run(command, input=names, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def python(paths):
    def definitions(path):
        for node in ast.walk(ast.parse(read(path))):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                yield node.name, min(part.lineno for part in [node, *node.decorator_list]), node.end_lineno

    return [list(definitions(path)) for path in paths]


def typescript(paths):
    return json_lines(["node", HERE / "typescript.cjs"], paths)


def syn(paths):
    return json_lines([EXAMPLES / "syn-outline"], paths)


def markdown_it(paths):
    def sections(path):
        text = re.sub(r"\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), read(path), flags=re.S)
        tokens, lines = MarkdownIt().parse(text), text.split("\n")
        headings = [(start, words) for start, words in zip(tokens, tokens[1:]) if start.type == "heading_open"]
        for index, (start, words) in enumerate(headings):
            end = next((later.map[0] for later, _ in headings[index + 1 :] if later.tag <= start.tag), len(lines))
            while not lines[end - 1].strip():
                end -= 1
            parts = (part.content for part in words.children if part.type in ("text", "code_inline", "image"))
            yield "".join(parts), start.map[0] + 1, end

    return [list(sections(path)) for path in paths]


def ctags(paths):
    kinds = {"function", "func", "method", "singletonMethod", "class", "struct", "interface", "trait", "module"}
    found = {path: [] for path in paths}
    command = ["ctags", "--output-format=json", "--fields=+neK", "--extras=-{anonymous}", "--sort=no", "-L", "-"]
    for tag in json_lines(command, paths):
        if tag.get("kind") in kinds and not tag["name"].startswith(("__anon", "AnonymousFunction", "AnonymousClass")):
            found[tag["path"]].append((tag["name"], tag["line"], tag.get("end")))
    for path, tags in found.items():
        if any(end is None for _, _, end in tags) and not path.endswith(".rb"):
            code = code_alone(path)
            starts = [0] + [line_break.end() for line_break in re.finditer("\n", code)]
            tags[:] = [(name, line, end or closing_line(code, starts[line - 1])) for name, line, end in tags]
    return list(found.values())


def keywords(paths):
    """For Kotlin and Swift, where a keyword starts every definition."""
    head = re.compile(
        r"(?<![:.\w])(?:(?:fun|func)\s+(?:<[^(]*?>\s*)?(?:[\w<>?,*. ]+\.)?(\w+|`.+?`)\s*[(<]"
        r"|(?:class|interface|object|struct|enum|protocol|actor) +([A-Z]\w*)|(init)\??[(<])"
    )

    def definitions(path):
        code = code_alone(path)
        for match in head.finditer(code):
            name = match[match.lastindex].strip("`")
            if name == "init" and path.endswith(".kt"):
                continue
            yield name, code.count("\n", 0, match.start()) + 1, closing_line(code, match.start(), one_line_head=True)

    return [list(definitions(path)) for path in paths]


def code_alone(path):
    """The text with its comments and strings blanked, as Pygments tells them."""
    tokens = get_lexer_for_filename(path, stripnl=False).get_tokens(read(path))
    return "".join(re.sub(r"[^\n]", " ", text) if kind in Comment or kind in String else text for kind, text in tokens)


def closing_line(code, start, one_line_head=False):
    """The line of the brace that closes the definition at `start`, if it has a body in braces."""
    depth = 0
    for mark in re.compile(r"[(){};=\n]").finditer(code, start):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth == 0 and mark[0] == "}":
            return code.count("\n", 0, mark.start()) + 1
        if depth < 0 or depth == 0 and (mark[0] in ";=" or mark[0] == "\n" and one_line_head):
            return None
    return None
