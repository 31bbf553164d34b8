"""The two routes of the Hugging Face hub that loading a data set uses, on loopback."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" * 6 + "c0de"


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.cards = {}
        self.gated = set()
        self.requests = []
        self.busy = {}
        """A status for some requests, by their number from 0."""
        self.commit = COMMIT
        self.earlier = {}
        """What `repos` held at other revisions, which all have the commit `COMMIT`."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    commit = COMMIT

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        route = re.fullmatch(
            r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/resolve/([^/]+)/(.+)|/revision/(.+))?", path
        )
        if not route:
            return self._send(404)
        self.server.requests.append(path)
        if status := self.server.busy.get(len(self.server.requests) - 1):
            return self._send(status)
        repo, file, revision = route[1], route[3], route[2] or route[4]
        self.commit = COMMIT if revision in self.server.earlier else self.server.commit
        files = self.server.earlier.get(revision, self.server.repos).get(repo)
        if repo in self.server.gated:
            return self._send(403, error="GatedRepo")
        if files is None:
            return self._send(401, error="RepoNotFound")
        if file is None:
            siblings = [{"rfilename": name} for name in files]
            info = {"id": repo, "sha": self.commit, "siblings": siblings}
            return self._send(200, json.dumps({**info, "cardData": self.server.cards.get(repo)}))
        if file not in files:
            return self._send(404, error="EntryNotFound")
        return self._send(200, files[file])

    do_HEAD = do_GET

    def _send(self, status, content="", error=None):
        body = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", self.commit)
        if error:
            self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
