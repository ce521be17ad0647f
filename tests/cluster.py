"""A real Dask scheduler and its workers on loopback, each with a folder and a home of its own."""

import contextlib
import json
import os
import signal
import socket
import socketserver
import subprocess
import threading
import time

from world import wait_until


class Cluster:
    def __init__(self, world, *options):
        self.world, self.processes = world, []
        self.quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        file = world.folder / "scheduler.json"
        self.start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file, *options)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        world.rules(workers={"scheduler": self.address})

    def start(self, name, *words, env=()):
        home = self.world.folder / name
        home.mkdir()
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                ["dask", *map(str, words), *self.quiet],
                cwd=home,
                env=self.world.env | {"HOME": str(home), "WORKER": name, **dict(env)},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def workers(self, *names, env=()):
        words = ("worker", self.address, "--no-nanny", "--nthreads", 1, "--local-directory", ".")
        started = {name: self.start(name, *words, env=env) for name in names}
        logs = [self.world.folder / name / "log" for name in names]
        wait_until(lambda: all("Registered to" in log.read_text() for log in logs))
        return started

    def close(self):
        self.world.unpause()
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class SlowLink(socketserver.ThreadingTCPServer):
    """A way to the scheduler on which whatever holds `marker` is a second late."""

    daemon_threads = True

    def __init__(self, cluster, marker):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.marker, self.delays = int(cluster.address.rpartition(":")[2]), marker, 0
        self.address = f"tcp://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, near, _address):
        with socket.create_connection(("127.0.0.1", self.port)) as far:
            threading.Thread(target=self.carry, args=(far, near), daemon=True).start()
            self.carry(near, far)

    def carry(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                if self.marker in data:
                    self.delays += 1
                    time.sleep(1)
                target.sendall(data)
