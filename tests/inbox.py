"""A server that takes the messages of the sink `notify`."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "s3cret-channel-token"


class Inbox(HTTPServer):
    """A webhook on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receiver)
        self.messages, self.status = [], 200

    def take(self):
        messages, self.messages = self.messages, []
        return messages


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(body["message"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass
