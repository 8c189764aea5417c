"""A loopback proxy in front of the test server, which records requests and injects faults."""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    upstream: str

    def forward(self):
        headers = {key: value for key, value in self.headers.items() if key != "content-length"}
        url = self.upstream + self.path
        return _UPSTREAM.request(self.method, url, headers=headers, content=self.body)

    @property
    def line(self):
        return f"{self.method} {self.path}"


_UPSTREAM = httpx.Client(
    timeout=None, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)
)


class Proxy(ThreadingHTTPServer):
    """Serves `upstream` under the path /studio, so that every test also covers a prefix."""

    daemon_threads = False

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = upstream
        self.url = f"http://127.0.0.1:{self.server_port}/studio"
        self.seen = []
        self.faults = []
        self.otherwise = Request.forward
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def on(self, pattern, fault, *, times=1, after=0):
        """Hands matching requests to `fault`, which gives a response, or None to hang up."""
        self.faults.append((pattern, [None] * after + [fault] * times))

    @property
    def all_fired(self):
        return not any(turns for _, turns in self.faults)

    @property
    def writes(self):
        """Renewing a token is a POST too, but changes nothing."""
        return [line for line in self.seen if not re.match("GET |POST /api/token/refresh", line)]

    def respond(self, request):
        self.seen.append(request.line)
        for pattern, turns in self.faults:
            if turns and re.search(pattern, request.line) and (fault := turns.pop(0)):
                return fault(request)
        return self.otherwise(request)


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {key.lower(): value for key, value in self.headers.items()}
        path = self.path.removeprefix("/studio")
        try:
            request = Request(self.command, path, headers, body, self.server.upstream)
            response = self.server.respond(request) if path != self.path else httpx.Response(404)
        except httpx.TransportError:
            response = httpx.Response(502)
        if response is None:
            return
        with suppress(ConnectionError):
            self.send_response(response.status_code)
            for name in {"content-type", "retry-after", "location"} & set(response.headers):
                self.send_header(name, response.headers[name])
            self.send_header("content-length", len(response.content))
            self.end_headers()
            self.wfile.write(response.content)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
