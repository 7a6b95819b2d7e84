"""Writes queries for `cargo xtask bench ranking` from the commits of a clone that fix something.

Usage: python3 fix_queries.py CLONES OWNER/NAME... > fixes.jsonl

A query is a commit's message, asked at the commit's parent. Its one file is the source file that the commit changed.
"""

import itertools
import json
import re
import subprocess
import sys
from collections.abc import Iterator

PER_REPOSITORY = 30
LEAST_WORDS = 30
SOURCE = re.compile(r"\.(py|rs|go|rb|js|ts|c|cc|cpp|java)$")
TEST = re.compile(r"(^|[/_.])(tests?|specs?|__tests__|testdata|testsuite)([/_.]|$)|Test\.java$")
TRAILER = re.compile(r"^[A-Za-z]+(-[A-Za-z]+)+: .*$", re.MULTILINE)


def fixes(clones: str, repository: str) -> Iterator[dict[str, object]]:
    command = ["git", "-C", f"{clones}/{repository}", "log", "--no-merges", "-n400", "--name-status", "--no-renames"]
    command += ["-i", "-E", r"--grep=\b(fix|fixes|fixed|closes)\b", "--format=%x01%P%x02%B%x02"]
    for commit in subprocess.check_output(command, text=True, errors="replace").split("\x01")[1:]:
        parent, message, names = commit.split("\x02")
        changes = [line.split("\t") for line in names.splitlines() if line]
        sources = [(status, path) for status, path in changes if SOURCE.search(path) and not TEST.search(path)]
        message = TRAILER.sub("", message).strip()
        if [status for status, _ in sources] == ["M"] and len(message.split()) >= LEAST_WORDS:
            query = {"repository": repository, "commit": parent, "path": "", "query": message[:10_000]}
            yield query | {"files": [sources[0][1]]}


for name in sys.argv[2:]:
    for query in itertools.islice(fixes(sys.argv[1], name), PER_REPOSITORY):
        print(json.dumps(query))
