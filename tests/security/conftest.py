"""The cluster that the recipe in docs/security.md sets up, shared by the tests of its guards."""

import contextlib
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deploy.containers import tool
from ostraca import Client, Unavailable
from processes import OSTRACA, eventually

RECIPE = Path(__file__).parents[2] / "docs/security.md"


class Recipe:
    """Runs the page's shell blocks. Loopback addresses stand in for its three machines."""

    def __init__(self, root, cleanup):
        self.root, self.ca, self._cleanup = root, root / "ca.pem", cleanup
        blocks = re.findall(r"^```sh\n(.*?)^```", RECIPE.read_text(), re.DOTALL | re.MULTILINE)
        names, prepare, shard, coordinator, use = blocks
        network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}."
        self._names = names.replace("10.0.0.", network)
        self.machines = re.findall(r"=(\S+)", self._names)
        assert [each.rpartition(".")[0] + "." for each in self.machines] == [network] * 3
        self.address, self.shard_address = (f"{self.machines[0]}:{port}" for port in (7400, 7410))

        self._finish(prepare)
        self.tokens = {each.stem: each.read_text().strip() for each in root.glob("*.token")}
        scripts = [shard + coordinator, shard, shard]
        shells = list(map(self._start, self.machines, scripts, strict=True))
        for shell, script in zip(shells, scripts, strict=True):
            for _ in range(script.count("&\n")):
                assert shell.stdout.readline().startswith("Listening on"), self.logs()
        # The coordinator takes a moment to retry a shard server that started after it.
        with Client(self.address, token=self.tokens["search"], tls=self.ca) as client:
            eventually(lambda: all(each.up for each in client.status().servers), errors=Unavailable)
        self.output = self._finish(use)

    def logs(self):
        return "".join(each.read_text() for each in sorted(self.root.glob("*.log")))

    def _shell(self, script, folder, **options):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = ["sh", "-ec", self._names + script]
        environment = os.environ | {"PATH": path}
        return subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, **options
        )

    def _finish(self, script):
        shell = self._shell(script, self.root)
        output, _ = shell.communicate()
        assert shell.returncode == 0
        return output

    def _start(self, machine, script):
        with (self.root / f"{machine}.log").open("w") as log:
            # However the tests end, the shell's input closes, and it stops its servers.
            script = f"ME={machine}\n{script}exec >&-; read _ || kill -KILL -$$"
            shell = self._shell(
                script, self.root / machine, stdin=subprocess.PIPE, stderr=log, process_group=0
            )
        return self._cleanup.enter_context(shell)


@pytest.fixture(scope="package")
def guarded(tmp_path_factory):
    tool("openssl")
    with contextlib.ExitStack() as cleanup:
        yield Recipe(tmp_path_factory.mktemp("recipe"), cleanup)


@pytest.fixture
def run(tmp_path):
    """Run the command line. Keyword arguments are its OSTRACA_ variables."""

    def run(*arguments, **settings):
        variables = {f"OSTRACA_{name.upper()}": str(value) for name, value in settings.items()}
        # Importing Ostraca has set this here, and the command must do so for itself.
        inherited = {name: value for name, value in os.environ.items() if name != "GRPC_VERBOSITY"}
        return subprocess.run(
            [*OSTRACA, *map(str, arguments)],
            cwd=tmp_path,
            env=inherited | variables,
            capture_output=True,
            text=True,
            timeout=60,
        )

    return run
