"""Compares the parser's names and extents with an oracle's, over the files below some directories.

    python3 syntax/accuracy/compare.py [--misses] LANGUAGE DIRECTORY...

docs/symbols.md says what it needs.
"""

import argparse
import re
from pathlib import Path

import oracles

LANGUAGES = {
    "python": (oracles.python, ".py"),
    "javascript": (oracles.typescript, ".js .jsx .mjs .cjs"),
    "typescript": (oracles.typescript, ".ts .tsx"),
    "rust": (oracles.syn, ".rs"),
    "go": (oracles.ctags, ".go"),
    "java": (oracles.ctags, ".java"),
    "ruby": (oracles.ctags, ".rb"),
    "c": (oracles.ctags, ".c .h"),
    "cpp": (oracles.ctags, ".cc .cpp .h .hpp"),
    "csharp": (oracles.ctags, ".cs"),
    "php": (oracles.ctags, ".php"),
    "kotlin": (oracles.keywords, ".kt"),
    "swift": (oracles.keywords, ".swift"),
    "bash": (oracles.ctags, ".sh .bash"),
    "markdown": (oracles.markdown_it, ".md"),
}

COMMENTS = re.compile(r"/\*.*?\*/|//[^\n]*|#[^\n]*|^=begin.*?^=end", re.S | re.M)


def is_named(ours, name):
    # ctags names `TEST(Suite, Name) {}` after the macro, and keeps the spaces in `operator ==`.
    # In C# it puts the interface before an explicit implementation's name.
    name = name.replace(" ", "")
    is_macro = name.isupper() and ours["signature"].startswith(f"{name}(")
    return is_macro or ours["name"].replace(" ", "") in (name, name.split(".")[-1])


def is_whole(ours, first, last, lines):
    """Our lines hold the oracle's, and besides them only comments and the rest of the head."""
    above = COMMENTS.sub("", "\n".join(lines[ours["start"] - 1 : first - 1]))
    below = COMMENTS.sub("", "\n".join(lines[last : ours["end"]]))
    holds_a_statement = re.search(r"(;|^\s*}|^\s*end)\s*$", above, re.M)
    return ours["end"] >= last and not below.strip() and not holds_a_statement


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="print each disagreement")
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("directories", nargs="+", type=Path)
    arguments = parser.parse_args()
    oracle, suffixes = LANGUAGES[arguments.language]
    files = (path for directory in arguments.directories for path in sorted(directory.rglob("*")))
    paths = [str(path) for path in files if path.suffix in suffixes.split() and path.is_file()]
    report = print if arguments.misses else lambda *_: None

    total = found = with_extent = whole = 0
    for path, expected, outline in zip(paths, oracle(paths), oracles.json_lines([oracles.EXAMPLES / "outline"], paths)):
        if isinstance(outline, str):
            print(f"{path}: {outline}")
            outline = []
        lines = oracles.read(path).split("\n")
        for name, first, last in expected:
            total += 1
            matches = [ours for ours in outline if ours["start"] <= first <= ours["end"] and is_named(ours, name)]
            if not matches:
                report(f"{path}:{first}: {name} is missed: {lines[first - 1].strip()[:100]}")
                continue
            found += 1
            if last is not None:
                with_extent += 1
                if any(is_whole(ours, first, last, lines) for ours in matches):
                    whole += 1
                else:
                    report(f"{path}:{first}: {name} ends at {last}; ours is {matches[-1]['start']}-{matches[-1]['end']}")
    print(
        f"{arguments.language}: {len(paths)} files; found {found} of {total} ({found / total:.1%}); "
        f"same extent {whole} of {with_extent} ({whole / max(with_extent, 1):.1%})"
    )


if __name__ == "__main__":
    main()
