"""Compares the parser's names and extents with an oracle's, over the files below a directory.

    python3 syntax/accuracy/compare.py [--misses] [--megabytes N] [--cache FILE] [--program PATH] LANGUAGE DIRECTORY

First run `cargo build --package repo-reader-syntax --features all-languages --examples`. It also needs
repo-reader, the packages pygments and markdown-it-py, and the language's oracle: Universal Ctags, go, java,
Ruby 3.4, or node with @babel/parser and hermes-parser on NODE_PATH. docs/symbols.md says what the figures mean.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import oracles

LANGUAGES = {
    "python": (oracles.python, ".py"),
    "javascript": (oracles.babel, ".js .jsx .mjs .cjs"),
    "typescript": (oracles.babel, ".ts .tsx"),
    "rust": (oracles.syn, ".rs"),
    "go": (oracles.go_parser, ".go"),
    "java": (oracles.javac, ".java"),
    "ruby": (oracles.prism, ".rb"),
    "c": (oracles.ctags, ".c .h"),
    "cpp": (oracles.ctags, ".cc .cpp .h .hpp"),
    "csharp": (oracles.ctags, ".cs"),
    "php": (oracles.ctags, ".php"),
    "kotlin": (oracles.keywords, ".kt"),
    "swift": (oracles.keywords, ".swift"),
    "bash": (oracles.ctags, ".sh .bash"),
    "markdown": (oracles.markdown_it, ".md"),
}

# The default of --limit-parse-bytes. A larger file is refused with a message, so it is not compared.
MAX_BYTES = 1 << 20

COMMENTS = re.compile(r"/\*.*?\*/|//[^\n]*|#[^\n]*|^=begin.*?^=end", re.S | re.M)


def is_named(ours: dict, name: str | None) -> bool:
    if name is None:
        return True
    # ctags names `TEST(Suite, Name) {}` after the macro, and keeps the spaces in `operator ==`.
    # In C# it puts the interface before an explicit implementation's name.
    name, own = (re.sub(r"\s|(?<=[(\[])\s|,(?=\s+[)\]])", "", text) for text in (name, ours["name"]))
    is_macro = name.isupper() and ours["signature"].startswith(f"{name}(")
    is_cut = own.endswith("…") and name.startswith(own[:-1])
    return is_macro or is_cut or own in (name, name.split(".")[-1])


def is_whole(ours: dict, first: int, last: int, lines: list[str]) -> bool:
    """Our lines hold the oracle's, and besides them only comments and the rest of the head."""
    above = COMMENTS.sub("", "\n".join(lines[ours["start"] - 1 : first - 1]))
    below = COMMENTS.sub("", "\n".join(lines[last : ours["end"]]))
    holds_a_statement = re.search(r"(;|^\s*}|^\s*end)\s*$", above, re.M)
    return ours["end"] >= last and not below.strip() and not holds_a_statement


def leads_to(program: str, path: str, name: str, head: range) -> bool:
    """Whether reading the name in that file names a line of its head, in an error or a note."""
    request = json.dumps({"files": [{"path": Path(path).name, "symbol": name}]})
    command = [program, "call", "read_repository_files"]
    done = subprocess.run(command, input=request, cwd=Path(path).parent, text=True, capture_output=True, check=False)
    entry = json.loads(done.stdout)["repository_files"][0]
    told = json.dumps([entry.get("error"), entry.get("notes")])
    return any(int(line) in head for line in re.findall(r"\w:(\d+)", told))


def compare(path: str, expected: list, outline: dict | str, count: Counter, report: Callable, program: str) -> None:
    lines = oracles.read(path).split("\n")
    if isinstance(outline, str):
        report(f"{path}: {outline}")
        outline = {"definitions": [], "doubts": [(1, len(lines), "Refused")]}
    definitions = outline["definitions"]
    # An outline has no note on a macro's call.
    noted = [range(start, end + 1) for start, end, cause in outline["doubts"] if cause != "Macro"]
    count["files"] += 1
    count["files with a note"] += bool(noted)

    for name, first, last, is_required in expected:
        matches = [ours for ours in definitions if ours["start"] <= first <= ours["end"] and is_named(ours, name)]
        # An entry without a name vouches only for a symbol that ends where it does.
        for ours in matches:
            ours["is_true"] = ours.get("is_true") or name is not None or ours["end"] == last
        if not is_required:
            continue
        count["definitions"] += 1
        count["found"] += bool(matches)
        count["with an end"] += bool(matches) and last is not None
        if not matches:
            named = next((line for line in range(first, (last or first) + 1) if (name or "") in lines[line - 1]), first)
            head = range(first, named + 1)
            is_told = any(line in note for note in noted for line in head)
            is_told = is_told or name is not None and leads_to(program, path, name, head)
            fault = f"is missed: {lines[first - 1].strip()[:100]}"
        elif last is None or any(is_whole(ours, first, last, lines) for ours in matches):
            count["same extent"] += last is not None
            continue
        else:
            is_told = matches[-1]["end_in_doubt"] or any(last in note for note in noted)
            fault = f"ends at {last}; ours is {matches[-1]['start']}-{matches[-1]['end']}"
        count["faults"] += 1
        count["faults with a note"] += is_told
        report(f"{path}:{first}: {'(noted) ' if is_told else ''}{name} {fault}")

    count["symbols"] += len(definitions)
    for ours in definitions:
        if not ours.get("is_true"):
            count["false"] += 1
            report(f"{path}:{ours['start']}: {ours['kind']} {ours['name']} is false: {ours['signature'][:100]}")


def sample(paths: list[str], size: float) -> list[str]:
    """Files drawn at random until they add up to `size` bytes."""
    drawn = []
    for path in random.Random(1).sample(paths, len(paths)):
        if size <= 0:
            break
        drawn.append(path)
        size -= Path(path).stat().st_size
    return sorted(drawn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="print each disagreement")
    parser.add_argument("--megabytes", type=float, default=3, help="of files drawn at random, the same each time")
    parser.add_argument("--cache", type=Path, help="keep the oracle's answers in this file")
    parser.add_argument("--program", default="repo-reader", help="it is asked for each definition that is missed")
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    oracle, suffixes = LANGUAGES[arguments.language]
    files = (path for path in sorted(arguments.directory.rglob("*")) if path.suffix in suffixes.split())
    paths = [str(path) for path in files if path.is_file() and path.stat().st_size <= MAX_BYTES]
    paths = sample(paths, arguments.megabytes * 1e6)

    cache = arguments.cache
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    if new := [path for path in paths if path not in known]:
        known.update(zip(new, oracle(new), strict=True))
        if cache:
            cache.write_text(json.dumps(known))
    count = Counter({"drawn": len(paths)})
    paths = [path for path in paths if known[path] is not None]

    for path, outline in zip(paths, oracles.json_lines([oracles.EXAMPLES / "outline"], paths), strict=True):
        compare(path, known[path], outline, count, print if arguments.misses else lambda _: None, arguments.program)

    def share(part: str, whole: str) -> str:
        return f"{part} {count[part]} of {count[whole]} ({count[part] / max(count[whole], 1):.2%})"

    shares = [("found", "definitions"), ("same extent", "with an end"), ("false", "symbols")]
    shares += [("faults with a note", "faults"), ("files with a note", "files"), ("files", "drawn")]
    print(f"{arguments.directory.name}: " + "; ".join(share(*pair) for pair in shares))


if __name__ == "__main__":
    main()
