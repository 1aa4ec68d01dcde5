"""A real HTTP server on loopback, answering from a function."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@contextmanager
def serve(answer):
    """`answer(request)` gives (status, body) or (status, body, headers); a body is bytes or JSON.

    The server has `.url`, and `.requests` in the order that they came.
    """

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            # Tests stop clients mid-call; a thread that prints that at exit aborts Python.
            with suppress(ConnectionError):
                super().handle()

        def respond(self):
            url, size = urlsplit(self.path), int(self.headers.get("content-length", 0))
            query = dict(parse_qsl(url.query))
            request = Request(self.command, url.path, query, self.headers, self.rfile.read(size))
            server.requests.append(request)
            status, body, *extra = answer(request)
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            headers = {"content-type": "application/json", "content-length": len(data)}
            headers |= {name.lower(): value for name, value in dict(*extra).items()}
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
