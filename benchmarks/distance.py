"""A loopback proxy that puts a server some way off: python -m benchmarks.distance FROM TO MS"""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.support.servers import free_port, is_listening, wait_until


@contextmanager
def distant(url: str, milliseconds: float) -> Iterator[str]:
    """Yield an address for a loopback server, by which every round trip takes this much longer."""
    port, target = free_port(), urlsplit(url).port
    command = [sys.executable, "-m", __name__, str(port), str(target), str(milliseconds)]
    with subprocess.Popen(command) as proxy:
        try:
            wait_until(lambda: is_listening(port))
            yield url.replace(f":{target}/", f":{port}/")
        finally:
            proxy.terminate()


def forward(source: socket.socket, sink: socket.socket, seconds: float) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(2**20):
            if seconds:
                time.sleep(seconds)
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def serve(port: int, target: int, milliseconds: float) -> None:
    with socket.create_server(("127.0.0.1", port)) as listener:
        while True:
            client, _ = listener.accept()
            server = socket.create_connection(("127.0.0.1", target))
            for way in ((client, server, milliseconds / 1000), (server, client, 0)):
                threading.Thread(target=forward, args=way, daemon=True).start()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
