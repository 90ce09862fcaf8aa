"""An OpenAI-compatible endpoint on loopback, whose replies a test gives."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

USAGE = {"prompt_tokens": 1000, "completion_tokens": 200, "total_tokens": 1200}


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": USAGE}


def opinion(value, confidence=0.9, note="Because"):
    return json.dumps({"note": note, "value": value, "confidence": confidence})


@contextmanager
def model_endpoint():
    """Yields `url`, the `requests` so far, and `replies` to fill in, by model.

    A reply is the message's text, the body, `(status, body[, headers])`, or a function from the
    request to one of these.
    """
    endpoint = SimpleNamespace(replies={}, requests=[])

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request |= {"path": self.path, "authorization": self.headers["Authorization"]}
            endpoint.requests.append(request)
            reply = endpoint.replies[request["model"]]
            reply = reply(request) if callable(reply) else reply
            reply = completion(reply) if isinstance(reply, str) else reply
            status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        endpoint.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield endpoint
        finally:
            server.shutdown()
