"""Compares a search by symbol with a compiler's or a language server's references, on random definitions.

    python3 syntax/accuracy/references.py [--misses] [--cache FILE] [--program COMMAND] LANGUAGE DIRECTORY

It needs pygments and markdown-it-py, and the language's oracle: pyright-langserver, rust-analyzer with rust-src,
go, a JDK, or node with typescript 5 on NODE_PATH. docs/symbols.md has the figures.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import oracles
from oracles import language_server

# Each oracle takes the directory and a list of [path, line, column], counted from 1 and 0 as an editor does.
# It gives for each the [path, line] of every reference, or None if it knows no definition there.
LANGUAGES = {
    "python": (language_server.pyright, ".py"),
    "rust": (language_server.rust_analyzer, ".rs"),
    "typescript": (oracles.references("node", oracles.HERE / "references.cjs"), ".ts .tsx"),
    "go": (oracles.references("env", "GO111MODULE=off", "go", "run", oracles.HERE / "references" / "main.go"), ".go"),
    "java": (oracles.references("java", oracles.HERE / "References.java"), ".java"),
}

NOT_SOURCE = re.compile(r"test|spec|example|bench|fixture|docs|node_modules|target/|\.d\.ts")
# Most uses of these do not spell their names.
UNSPELLED = re.compile(r"__\w+__$|constructor$|default$|init$|main$")


def pages(program: str, directory: Path, tool: str, request: dict) -> Iterator[dict]:
    request = {**request, "max_bytes": 1_000_000}
    while True:
        command = [*program.split(), tool]
        page = json.loads(subprocess.run(command, input=json.dumps(request), cwd=directory, text=True, capture_output=True).stdout)
        yield page
        if not page.get("truncated"):
            return
        request["cursor"] = page["next_cursor"]


def sample(program: str, directory: Path, suffixes: list[str], count: int) -> list[dict]:
    """Functions, methods and types outside tests, each with the places of its name. Overloads are one."""
    found = {}
    outlines = (page for suffix in suffixes for page in pages(program, directory, "outline_repository", {"glob": f"*{suffix}", "depth": -1}))
    for file in (file for page in outlines for file in page["files"] if not NOT_SOURCE.search(file["path"])):
        path = file["path"]
        for each in file["symbols"]:
            symbol, name = each["symbol"], each["symbol"].rpartition(".")[2]
            is_wanted = each["kind"] in ("function", "method", "class", "type") and not re.match(r"(unsafe )?impl\b", each["signature"])
            if not is_wanted or UNSPELLED.match(name) or NOT_SOURCE.match(symbol) or not re.fullmatch(r"\w+", name):
                continue
            is_constructor = path.endswith(".java") and f".{symbol}".endswith(f".{name}.{name}")
            found.setdefault((path, symbol.removesuffix(f".{name}") if is_constructor else symbol), []).append(each)
    chosen = random.Random(1).sample(list(found.items()), min(count, len(found)))
    return [
        {"path": path, "symbol": symbol, "name": symbol.rpartition(".")[2], "places": list(places(directory, path, overloads))}
        for (path, symbol), overloads in chosen
    ]


def places(directory: Path, path: str, overloads: list[dict]) -> Iterator[list]:
    """Where each has its name: the first time that it stands in code, outside a decorator."""
    lines = code_lines(directory / path)
    for each in overloads:
        name = each["symbol"].rpartition(".")[2]
        word = re.compile(rf"\b{name}\b(?=\s*[(<\[])" if each["kind"] == "method" else rf"\b{name}\b")
        for number in range(each["line_start"], each["line_end"] + 1):
            line = lines[number - 1]
            if not re.match(r"\s*(#|@\w+(\(.*|\.\w+)?$)", line) and (match := word.search(line)):
                yield [path, number, match.start()]
                break


@cache
def code_lines(path: Path) -> list[str]:
    return oracles.code_alone(path).split("\n")


def search(program: str, directory: Path, definition: dict) -> list[dict] | None:
    """The files with uses. It asks with as much of the path in front as it takes to mean this definition alone."""
    parts = [part for part in Path(definition["path"]).with_suffix("").parts if part not in ("index", "__init__")]
    for length in range(len(parts) + 1):
        symbol = ".".join([*parts[len(parts) - length :], definition["symbol"]])
        answer = list(pages(program, directory, "search_repository", {"symbol": symbol, "max_results": 100_000}))
        meant = {(each["path"], each["symbol"]) for each in answer[0].get("definitions", [])}
        if meant == {(definition["path"], definition["symbol"])}:
            return [file for page in answer for file in page["files"]]
    return None


def is_code(directory: Path, path: str, line: int, name: str) -> bool:
    """A server also gives links in comments and names in strings, which a search leaves out on purpose.

    In Rust it also gives each `Self` for a type.
    """
    text = oracles.read(directory / path).split("\n")[line - 1]
    is_implied = path.endswith(".rs") and "Self" in text and name not in text
    return not is_implied and not re.match(r"\s*(//|/\*|\*(/|\s|$)|# )", text) and not re.match(rf"""\s*(__all__.*|["']{name}["'],?\s*)$""", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="print each disagreement")
    parser.add_argument("--definitions", type=int, default=100)
    parser.add_argument("--cache", type=Path, help="keep the sample and the oracle's answers in this file")
    parser.add_argument("--program", default="repo-reader call", help="it is given a tool's name, and a request as its input")
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    (oracle, suffixes), directory, kept = LANGUAGES[arguments.language], arguments.directory.resolve(), arguments.cache
    report = print if arguments.misses else lambda _: None

    if kept and kept.exists():
        definitions = json.loads(kept.read_text())
    else:
        # Some are not in the build that the oracle sees, and some have a twin that no name tells apart.
        definitions = sample(arguments.program, directory, suffixes.split(), arguments.definitions * 5 // 4)
        answers = iter(oracle(directory, [place for each in definitions for place in each["places"]]))
        for each in definitions:
            known = [uses for _, uses in zip(each["places"], answers) if uses is not None]
            each["uses"] = [use for uses in known for use in uses] if known else None
        if kept:
            kept.write_text(json.dumps(definitions))

    count = Counter()
    for definition in definitions:
        if count["definitions"] == arguments.definitions or definition["uses"] is None:
            continue
        # Asked about a type in a Rust `impl`, the server answers for the trait's, with every other `impl`.
        path, line, _ = definition["places"][0]
        if path.endswith(".rs") and re.match(r"\s+type ", oracles.read(directory / path).split("\n")[line - 1]):
            continue
        if (files := search(arguments.program, directory, definition)) is None:
            report(f"{definition['path']}: {definition['symbol']} cannot be named alone")
            continue
        # The oracle sees no JavaScript.
        files = [file for file in files if Path(file["path"]).suffix in suffixes.split()]
        ours = {(file["path"], each["line"]): each for file in files for each in file["matches"]}
        own = {(path, line) for path, line, _ in definition["places"]}
        true = {(path, line) for path, line in definition["uses"] if is_code(directory, path, line, definition["name"])}
        # Oracles differ on whether an override is a reference, so those count neither way.
        neutral = own | {place for place, each in ours.items() if each["use"] == "definition"}
        true, given = true - neutral, ours.keys() - neutral
        certain = {place for place in given if ours[place]["certain"]}
        count.update(definitions=1, uses=len(true), found=len(true & given), given=len(given))
        count.update(certain=len(certain), right=len(certain & true))
        faults = {"missed": true - given, "wrong": certain - true, "unsure": (true & given) - certain, "extra": given - certain - true}
        for verdict, lines in faults.items():
            for path, line in sorted(lines):
                text = oracles.read(directory / path).split("\n")[line - 1].strip()
                report(f"{verdict} {definition['symbol']} {path}:{line}: {text[:110]}")

    def share(part: str, whole: str) -> str:
        return f"{count[part]} of {count[whole]} ({count[part] / max(count[whole], 1):.1%})"

    print(
        f"{directory.name}: {count['definitions']} definitions; uses found {share('found', 'uses')}; "
        f"certain ones right {share('right', 'certain')}; uses certain {share('right', 'uses')}; "
        f"matches true {share('found', 'given')}"
    )


if __name__ == "__main__":
    main()
