"""`unshare --net python machine.py NAMES COMMAND...` runs it on a made-up machine with no way out.

That machine's loopback has the addresses below, each with a web server, and a proxy that wants a
login. NAMES stands in for /etc/hosts. What the servers are asked is added to NAMES.asked.
"""

import ctypes
import fcntl
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PUBLIC, PRIVATE, PROXY = "11.0.0.1", "10.0.0.1", "10.0.0.2"
NAMES = f"""127.0.0.1 localhost sly.test
{PUBLIC} public.test api.public.test
{PRIVATE} private.test
"""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def note(self, body=b""):
        login, here = self.headers["Proxy-Authorization"], self.connection.getsockname()[0]
        words = (here, self.command, self.path, self.headers["Host"], login, body.decode())
        with open(f"{sys.argv[1]}.asked", "a") as log:
            print(*filter(None, words), file=log)

    def do_GET(self):
        self.note(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"2\r\nok\r\n0\r\n\r\n")

    do_POST = do_GET

    def do_CONNECT(self):
        """It then plays the host at the tunnel's end."""
        self.note()
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *_):
        pass


def main():
    libc, new_mounts, bind, all_private = ctypes.CDLL(None), 0x20000, 0x1000, 0x44000
    assert libc.unshare(new_mounts) == 0 == libc.mount(b"", b"/", None, all_private, None)
    assert libc.mount(sys.argv[1].encode(), b"/etc/hosts", None, bind, None) == 0
    control, set_flags, set_address = socket.socket(), 0x8914, 0x8916
    fcntl.ioctl(control, set_flags, struct.pack("16sh14x", b"lo", 1))
    for number, address in enumerate((PUBLIC, PRIVATE, PROXY)):
        request = (f"lo:{number}".encode(), socket.AF_INET, socket.inet_aton(address))
        fcntl.ioctl(control, set_address, struct.pack("16sH2x4s8x", *request))
    for port in (80, 443, 8080):
        server = ThreadingHTTPServer(("", port), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
    with suppress(KeyboardInterrupt):
        sys.exit(subprocess.run(sys.argv[2:]).returncode)


if __name__ == "__main__":
    main()
