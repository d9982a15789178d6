"""Running `ostraca` as a user would, and what processes cost."""

import re
import subprocess
import sys
import time

import psutil

_OSTRACA = [sys.executable, "-m", "ostraca_cli"]


def time_command(*arguments):
    """Run `ostraca` to its end, and return the seconds that it took."""
    started = time.perf_counter()
    done = subprocess.run([*_OSTRACA, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"`ostraca {arguments[0]}` failed:\n{done.stderr}")
    return time.perf_counter() - started


class ProcessTree:
    """A process and the children that it has now."""

    def __init__(self, pid):
        root = psutil.Process(pid)
        self._processes = [root, *root.children(recursive=True)]

    def cpu_seconds(self):
        return sum(times.user + times.system for times in self._each(psutil.Process.cpu_times))

    def pss_megabytes(self):
        """None where the system has no PSS, or hides that of another user's process."""
        try:
            return sum(memory.pss for memory in self._each(psutil.Process.memory_full_info)) / 1e6
        except psutil.AccessDenied, AttributeError:
            return None

    def _each(self, read):
        return map(read, self._processes)


class Cluster:
    """`ostraca up` on a loopback port that the system picks."""

    def __init__(self, folder, shards):
        self.folder, self.shards = folder, shards

    def start(self):
        started = time.perf_counter()
        arguments = ["up", f"--data={self.folder}", f"--shards={self.shards}", "--port=0"]
        self._up = subprocess.Popen([*_OSTRACA, *arguments], stdout=subprocess.PIPE, text=True)
        try:
            ready = re.search(r"ready at (\S+)", self._up.stdout.readline())
            if not ready:
                sys.exit("`ostraca up` did not start")
        except BaseException:
            self.stop()
            raise
        self.seconds_to_start = time.perf_counter() - started
        self.address = ready[1]
        self.processes = ProcessTree(self._up.pid)

    def stop(self):
        self._up.terminate()
        self._up.wait()
        self._up.stdout.close()

    def restart(self):
        """Forget every earlier query: servers remember the statistics of the words they saw."""
        self.stop()
        self.start()

    def disk_megabytes(self):
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file()) / 1e6

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
