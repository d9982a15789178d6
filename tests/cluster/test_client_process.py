"""What a client does to the process that uses it: importing, exiting and forking."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys
from ostraca import Client, InvalidRequest

address = sys.argv[1]

def in_child(work):
    if not (child := os.fork()):
        signal.alarm(60)
        try:
            print(work(), flush=True)
        except InvalidRequest as error:
            print(error, flush=True)
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.fixture
def run(cluster, client, tmp_path):
    def run_script(script):
        result = subprocess.run(
            [sys.executable, "-c", PRELUDE + textwrap.dedent(script), cluster.address],
            env=os.environ | {"TMPDIR": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stderr
        return result

    client.create_index("docs").add({"id": 1})
    return run_script


def test_importing_loads_neither_numba_nor_numpy(run):
    script = """
        Client(address).index("docs").search("word")
        print({"numba", "numpy"} & set(sys.modules))
    """
    assert run(script).stdout == "set()\n"


@pytest.mark.parametrize("making", ["Client(address)", "Client.local(shards=2)"])
def test_an_unclosed_client_lets_the_interpreter_exit_quietly(run, tmp_path, making):
    result = run(f"""
        index = {making}.create_index("other")
        index.add({{"id": number, "text": "word"}} for number in range(50))
        next(unfinished := index.scan())
        print(index.count("word"))
    """)
    assert (result.stdout, result.stderr) == ("50\n", "")
    assert list(tmp_path.iterdir()) == []


def test_a_forked_child_works_or_is_refused_at_once(run):
    result = run("""
        client = Client(address)
        count = client.index("docs").count
        count_anew = lambda: Client(address).index("docs").count()
        in_child(count)
        count()
        in_child(count)
        in_child(count_anew)
        print(count(), flush=True)
        client.close()
        in_child(count_anew)
    """)
    unused, used, new, parent, after_closing = result.stdout.splitlines()
    assert [unused, parent, after_closing] == ["1"] * 3
    assert "this client was in use before the process forked" in used
    assert "another client was connected when the process forked" in new


def test_a_forked_child_neither_removes_nor_holds_a_local_folder(run):
    result = run("""
        temporary, kept = Client.local(), Client.local(os.environ["TMPDIR"] + "/kept")
        index = temporary.create_index("docs")
        kept.create_index("docs")
        in_child(index.count)
        in_child(lambda: Client.local().create_index("own").count())
        print(index.add({"id": 1}), flush=True)

        reading, writing = os.pipe()
        started, starting = os.pipe()
        if not os.fork():
            os.close(writing)
            os.write(starting, b".")
            os.read(reading, 1)
            os._exit(0)
        os.read(started, 1)
        kept.close()
        print(Client.local(os.environ["TMPDIR"] + "/kept").list_indexes())
    """)
    used, *others = result.stdout.splitlines()
    assert "in use before the process forked" in used
    assert others == ["0", "1", "['docs']"]
