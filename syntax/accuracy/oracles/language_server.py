"""References as a language server gives them."""

import json
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlparse


class Server:
    def __init__(self, command: list[str], directory: Path, options: dict):
        self.process = subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.directory, self.requests = directory, 0
        folders = [{"uri": directory.as_uri(), "name": directory.name}]
        capabilities = {"experimental": {"serverStatusNotification": True}}
        self.ask("initialize", rootUri=directory.as_uri(), workspaceFolders=folders, capabilities=capabilities, initializationOptions=options)
        self.send(method="initialized", params={})

    def send(self, **message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, is_wanted) -> dict:
        while True:
            headers = dict(line.decode().split(": ") for line in iter(lambda: self.process.stdout.readline().strip(), b""))
            message = json.loads(self.process.stdout.read(int(headers["Content-Length"])))
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=None)
            elif is_wanted(message):
                return message

    def ask(self, method: str, **params):
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        return self.wait_for(lambda message: message.get("id") == self.requests).get("result")

    def references(self, places: list) -> list:
        answers = []
        for path, line, column in places:
            document, position = {"uri": (self.directory / path).as_uri()}, {"line": line - 1, "character": column}
            found = self.ask("textDocument/references", textDocument=document, position=position, context={"includeDeclaration": True})
            files = [(Path(unquote(urlparse(each["uri"]).path)), each["range"]["start"]["line"] + 1) for each in found or []]
            uses = [[str(file.relative_to(self.directory)), line] for file, line in files if file.is_relative_to(self.directory)]
            answers.append(uses or None)
        self.process.kill()
        return answers


def pyright(directory: Path, places: list) -> list:
    server = Server(["pyright-langserver", "--stdio"], directory, {})
    server.send(method="workspace/didChangeConfiguration", params={"settings": {}})
    server.wait_for(lambda message: "source file" in str(message.get("params")))
    # A project's settings often leave its tests out, and an open file always counts.
    for path in directory.rglob("*.py"):
        document = {"uri": path.as_uri(), "languageId": "python", "version": 1, "text": path.read_text()}
        server.send(method="textDocument/didOpen", params={"textDocument": document})
    return server.references(places)


def rust_analyzer(directory: Path, places: list) -> list:
    cargo = {"features": "all", "buildScripts": {"enable": False}}
    options = {"cargo": cargo, "checkOnSave": False, "procMacro": {"enable": False}, "cachePriming": {"enable": False}}
    server = Server(["rust-analyzer"], directory, options)
    server.wait_for(lambda message: message.get("params", {}).get("quiescent"))
    return server.references(places)
