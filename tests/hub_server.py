"""A stand-in for the Hugging Face Hub on loopback, which records requests and fails to order."""

import hashlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit


def is_large(name):
    return name.endswith(".safetensors")


def etag_of(name, data):
    if is_large(name):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


@dataclass
class Request:
    method: str
    path: str
    headers: dict  # names in lower case
    connection: int

    @property
    def file(self):
        return self.path.rpartition("/")[2]


@dataclass
class Reply:
    status: int
    headers: dict = field(default_factory=dict)  # None leaves a header out
    body: bytes = b""
    cut: int | None = None  # hang up after this many bytes of the body
    stall: bool = False  # at the cut, fall silent instead


@dataclass
class Fault:
    change: object
    file: str | None
    method: str | None
    times: float


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        # Through a proxy, the path is a whole address.
        request = Request(self.command, urlsplit(self.path).path, headers, self.client_address[1])
        reply = self.server.reply_to(request)
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(reply.body[: reply.cut])
        if reply.stall:
            self.server.closing.wait()
        self.close_connection = reply.cut is not None

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """Subclasses give `answer(request)`. `tls` is an ssl.SSLContext."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.faults = [], []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *args):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def fault(self, change, file=None, method=None, times=float("inf")):
        """Replaces matching replies by `change`: a Reply, or a function of the right Reply."""
        self.faults.append(Fault(change, file, method, times))

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.answer(request)
        for fault in self.faults:
            matches = fault.file in (None, request.file) and fault.method in (None, request.method)
            if matches and fault.times > 0:
                fault.times -= 1
                return fault.change(reply) if callable(fault.change) else fault.change
        return reply

    def gets(self, file):
        return [r for r in self.requests if r.method == "GET" and r.file == file]

    honours_ranges = True

    def content(self, request, data, headers):
        wanted = request.headers.get("range")
        if not wanted or not self.honours_ranges:
            return Reply(200, headers, data)
        start = int(wanted.removeprefix("bytes=").removesuffix("-"))
        if start >= len(data):
            return Reply(416)
        sent = f"bytes {start}-{len(data) - 1}/{len(data)}"
        return Reply(206, {**headers, "Content-Range": sent}, data[start:])


class Cdn(Server):
    def __init__(self):
        super().__init__()
        self.files = {}

    def offer(self, name, data):
        path = f"/cdn/{etag_of(name, data)}/{name}"
        self.files[path] = data
        return f"{self.url}{path}?signature=signed-secret"

    def answer(self, request):
        # A real CDN's ETag has the look of a SHA-256, but is not the file's.
        return self.content(request, self.files[request.path], {"ETag": f'"{"c" * 64}"'})


class Hub(Server):
    """With a `cdn` it redirects as the hub does. As a `mirror` it gives bare refusals."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.revisions = {}  # repository -> revision -> commit
        self.commits = {}  # commit -> file name -> bytes
        self.renamed = {}
        self.cdn = None
        self.mirror = False
        self.token = None  # if set, every repository needs it
        self.gated = False

    def publish(self, repository, files, revision="main"):
        commit = hashlib.sha1(repr((repository, files)).encode()).hexdigest()
        self.commits[commit] = dict(files)
        self.revisions.setdefault(repository, {}).update({revision: commit, commit: commit})
        return commit

    def refuse(self, status, code, **headers):
        if self.mirror:
            return Reply(403 if code == "RepoNotFound" else 404)
        return Reply(status, {"X-Error-Code": code, **headers})

    def answer(self, request):
        path = request.path.removeprefix("/api/resolve-cache")
        if path.startswith("/api/models/"):
            repository, _, revision = path.removeprefix("/api/models/").partition("/revision/")
            name = None
        else:
            repository, _, rest = path[1:].partition("/resolve/")
            revision, _, name = rest.partition("/")
        if repository in self.renamed:
            return Reply(307, {"Location": path.replace(repository, self.renamed[repository])})

        given = request.headers.get("authorization")
        allowed = self.token is None or given == f"Bearer {self.token}"
        if not allowed and self.gated:
            return self.refuse(403 if given else 401, "GatedRepo")
        if not allowed or repository not in self.revisions:
            return self.refuse(404 if allowed and given else 401, "RepoNotFound")
        commit = self.revisions[repository].get(unquote(revision))
        if commit is None:
            return self.refuse(404, "RevisionNotFound")
        if name is None:
            return Reply(200, body=json.dumps({"id": repository, "sha": commit}).encode())
        return self.file(request, repository, commit, unquote(name))

    def file(self, request, repository, commit, name):
        headers = {"X-Repo-Commit": commit}
        data = self.commits[commit].get(name)
        if data is None:
            return self.refuse(404, "EntryNotFound", **headers)
        etag = f'"{etag_of(name, data)}"'
        if not self.cdn or request.path.startswith("/api/resolve-cache"):
            return self.content(request, data, {**headers, "ETag": etag})
        headers["X-Linked-Etag"] = etag
        if is_large(name):
            headers |= {"X-Linked-Size": len(data), "Location": self.cdn.offer(name, data)}
            return Reply(302, headers, b"Found")
        headers["Location"] = f"/api/resolve-cache/{repository}/resolve/{commit}/{quote(name)}"
        return Reply(307, headers, b"Temporary Redirect")
