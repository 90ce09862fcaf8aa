"""An embedding endpoint on loopback, whose vectors are hashed bags of words."""

import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SYNONYMS = {"automobile": "car", "physician": "doctor"}


def vector_of(text, model="", size=64):
    vector = [0] * size
    for word in text.lower().split():
        code = zlib.crc32((model + SYNONYMS.get(word, word)).encode())
        vector[code % size] += 1 if code >> 31 else -1
    return vector


class Endpoint(ThreadingHTTPServer):
    def __init__(self, size):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.size = size
        self.texts = []
        self.keys = set()
        self.reply = None
        self.longest = 10_000
        self.refusal = 400
        self.headers = {}
        self.paths = []
        self.open = threading.Event()
        self.open.set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.keys.add(self.headers["Authorization"])
        if server.reply is None:
            server.texts += request["input"]
        server.open.wait()
        rows = [
            {"index": index, "embedding": vector_of(text, request["model"], server.size)}
            for index, text in enumerate(request["input"])
        ]
        status, body = server.reply or (200, json.dumps({"data": rows[::-1]}))
        if any(len(text) > server.longest or "forbidden" in text for text in request["input"]):
            status = server.refusal
        server.paths.append(self.path)
        self.send_response(status if self.path.partition("?")[0] == "/v1/embeddings" else 404)
        for header in server.headers.items():
            self.send_header(*header)
        self.send_header("Location", server.url + "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@contextmanager
def embedding_endpoint(size=64):
    with Endpoint(size) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
