"""A loopback web server that records its requests."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Page:
    body: str | bytes | Iterable[bytes] = ""  # an iterable is sent piece by piece, with no length
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict  # lower-case names
    body: bytes
    client_port: int


def redirect(location, status=302):
    return Page(status=status, headers={"Location": location})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body, self.client_address[1])
        self.server.requests.append(request)
        page = self.server.routes.get(self.path.partition("?")[0], Page("no such page", 404))
        page = page(request) if callable(page) else page
        with suppress(OSError):
            self.send_page(page if isinstance(page, Page) else Page(page))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

    def send_page(self, page):
        body = page.body.encode() if isinstance(page.body, str) else page.body
        whole = isinstance(body, bytes)
        framing = {"Content-Length": str(len(body))} if whole else {"Connection": "close"}
        self.send_response(page.status)
        for name, text in (framing | page.headers).items():
            self.send_header(name, text)
        self.end_headers()
        for piece in [] if self.command == "HEAD" else [body] if whole else body:
            self.wfile.write(piece)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """A route is a text, a Page, or a function of the request that returns either."""

    request_queue_size = 128

    def __init__(self, routes, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests = routes, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"https://localhost:{self.server_port}" if tls else f"http://{self.host}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def handle_error(self, *_):
        """Clients hang up on purpose here."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
