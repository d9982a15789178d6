"""Start a real cluster, index a folder, search it, and leave nothing behind."""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile

OSTRACA = [sys.executable, "-m", "ostraca_cli"]


def announce(*arguments: str) -> None:
    print(f"\n$ ostraca {shlex.join(arguments)}", flush=True)


def run(server: str, command: str, *arguments: str) -> int:
    announce(command, *arguments)
    return subprocess.call([*OSTRACA, command, f"--server={server}", *arguments])


def demo(folder: str, query: str, data: str) -> int:
    up = ["up", "--shards", "2", "--port", "0", "--data", data]
    announce(*up)
    with subprocess.Popen([*OSTRACA, *up], stdout=subprocess.PIPE, text=True) as cluster:
        try:
            assert cluster.stdout
            ready = cluster.stdout.readline()
            print(ready, end="")
            if not (address := re.search(r"ready at (\S+)", ready)):
                return 1
            # After a bad record, the others are still worth searching.
            indexed = run(address[1], "index", "demo", folder)
            return run(address[1], "search", "demo", query, "--limit", "5") or indexed
        finally:
            cluster.terminate()
            cluster.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("query")
    arguments = parser.parse_args()
    if not os.path.exists(arguments.folder):
        parser.exit(1, f"{arguments.folder} does not exist\n")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="ostraca-demo-") as data:
        return demo(arguments.folder, arguments.query, data)


if __name__ == "__main__":
    sys.exit(main())
