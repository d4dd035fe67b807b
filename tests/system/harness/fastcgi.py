"""A web server's side of FastCGI, for what real ones do only by accident of timing."""
import socket
import struct

from .waiting import PATIENCE

BEGIN_REQUEST, END_REQUEST, PARAMS, STDIN, STDOUT = 1, 3, 4, 5, 6
HEADER = struct.Struct("!BBHHBx")
RESPONDER = 1


def variables(source, headers, length):
    """What CGI and FastCGI tell a program about a POST."""
    named = {"HTTP_" + name.upper().replace("-", "_"): value for name, value in headers.items()}
    return named | {"GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "POST",
                    "PATH_INFO": f"/{source}", "CONTENT_LENGTH": str(length)}


def _pair(name, value):
    name, value = name.encode(), value.encode()
    return struct.pack("!II", len(name) | 1 << 31, len(value) | 1 << 31) + name + value


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(str(path))
        self._answers = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._answers.close()
        self.socket.close()

    def _send(self, kind, content):
        self.socket.sendall(HEADER.pack(1, kind, 1, len(content), 0) + content)

    def begin(self, source, headers, length, keep_connection=False):
        self._send(BEGIN_REQUEST, struct.pack("!HB5x", RESPONDER, keep_connection))
        self._send(PARAMS, b"".join(_pair(*pair)
                                    for pair in variables(source, headers, length).items()))
        self._send(PARAMS, b"")

    def write(self, part):
        """An empty part ends the body."""
        self._send(STDIN, part)

    def status(self):
        output = b""
        while True:
            _, kind, _, length, padding = HEADER.unpack(self._answers.read(HEADER.size))
            content = self._answers.read(length + padding)[:length]
            if kind == STDOUT:
                output += content
            elif kind == END_REQUEST:
                return int(output.split()[1])
