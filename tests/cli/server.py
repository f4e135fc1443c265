"""An HTTP server on 127.0.0.1 that serves ranges of the current folder's files, and fails as it is told."""

import re
import threading
import time
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

NO_SUCH_KEY = b"<?xml version='1.0'?><Error><Code>NoSuchKey</Code><Message>No.</Message></Error>"


def listing(address):
    """What S3 says to a request for a bucket's keys."""
    query = dict(parse_qsl(address.partition("?")[2]))
    prefix, deep = query.get("prefix", ""), "delimiter" not in query
    text = f"<?xml version='1.0'?><ListBucketResult><Prefix>{prefix}</Prefix>"
    for path in sorted(Path(prefix).glob("**/*" if deep else "*")):
        if path.is_file():
            text += f"<Contents><Key>{path}</Key><Size>{path.stat().st_size}</Size></Contents>"
        elif not deep:
            text += f"<CommonPrefixes><Prefix>{path}/</Prefix></CommonPrefixes>"
    return f"{text}</ListBucketResult>".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        # A first folder such as _3 only tells requests apart, or stands for a bucket.
        path = Path(re.sub(r"^/(_\w+/)?", "", self.path.partition("?")[0]))
        trouble = self.server.trouble(self)
        if trouble == "hang up":
            self.close_connection = True
            return None
        if re.match(r"/_\w+/\?", self.path) and not isinstance(trouble, int):
            return self.reply(200, {}, listing(self.path), trouble == "cut")
        if isinstance(trouble, int) or not path.is_file():
            return self.reply(
                trouble if isinstance(trouble, int) else 404, {}, b"" if trouble else NO_SUCH_KEY
            )
        self.server.requests += 1
        content = path.read_bytes()
        headers = {"Accept-Ranges": "bytes", "ETag": f'"{zlib.crc32(content):x}"'}
        if trouble == "just written":
            headers["Last-Modified"] = self.date_time_string(time.time() - 0.01)
        if self.headers.get("If-Match", headers["ETag"]) != headers["ETag"]:
            return self.reply(412, {}, b"")
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not asked or trouble == "whole":
            return self.reply(200, headers, content)
        first, end = int(asked[1]), min(int(asked[2]) + 1, len(content))
        headers["Content-Range"] = f"bytes {first}-{end - 1}/{len(content)}"
        return self.reply(206 if first < end else 416, headers, content[first:end], trouble == "cut")

    def reply(self, status, headers, body, cut=False):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection |= cut
        if self.command == "GET":
            self.server.sent += len(body)
            self.wfile.write(body[: len(body) // 2] if cut else body)

    do_GET = do_HEAD = answer

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """Yields the server, whose `url` is that of the folder, and `root` GDAL's name of it.

    Its `trouble(request)` returns None, a status, "hang up", "cut" for half a body, "whole" for no range, or
    "just written" for a Last-Modified of now.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.sent, server.trouble = 0, 0, lambda request: None
        server.handle_error = lambda *_: None  # the client has given up
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.root = f"/vsicurl/{server.url}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
