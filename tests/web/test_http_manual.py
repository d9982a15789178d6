"""docs/http.md against a running cluster."""

import doctest
import os
import re
import subprocess
from pathlib import Path

from deploy.containers import tool
from ostraca import Client
from ostraca_coordinator.web import parameters
from processes import OSTRACA

MANUAL = (Path(__file__).parents[2] / "docs/http.md").read_text()


def test_the_examples_print_what_the_page_shows(library, http):
    tool("curl")
    shown = "".join(re.findall(r"```console\n(.*?)```", MANUAL, re.DOTALL)).replace("\n> ", "\0")
    examples = [each.partition("\n") for each in re.split(r"(?m)^\$ ", shown)[1:]]
    assert len(examples) > 5
    settings = {"OSTRACA_SERVER": library.address, "PYTHON": OSTRACA[0], "no_proxy": "*"}
    for command, _, expected in examples:
        command = command.replace("\0", "\n").replace("127.0.0.1:7401", http.address)
        script = f'ostraca() {{ "$PYTHON" -m ostraca_cli "$@"; }}\n{command}'
        printed = subprocess.check_output(script, shell=True, env=os.environ | settings, text=True)
        assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed
    with Client(library.address) as client:
        client.drop_index("tales")


def test_every_metric_and_parameter_is_listed(http):
    served = re.findall(r"# TYPE ostraca_(\w+)", http("/metrics").body.decode())
    names = {name for name in served if not name.endswith("_created")}
    assert len(names) > 20
    names.update(parameters.Search.__struct_fields__)
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
