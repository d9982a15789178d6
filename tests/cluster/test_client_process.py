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


def test_threads_may_open_the_first_embedded_clusters_together(run):
    result = run("""
        from concurrent.futures import ThreadPoolExecutor

        def work(_):
            with Client.local() as client:
                return client.create_index("docs").add({"id": 1})

        print(*ThreadPoolExecutor(3).map(work, range(3)))
    """)
    assert result.stdout == "1 1 1\n"


def test_a_forked_child_and_its_parent_both_reconnect(run):
    result = run("""
        index = Client(address).index("docs")
        in_child(index.count)
        index.count()
        in_child(lambda: index.add({"id": 2}))
        print(index.count(), flush=True)
        in_child(lambda: Client(address).index("docs").count())
        Client(address).list_indexes()  # The collector is closing this one during the fork.
        in_child(lambda: in_child(index.count) or index.count())
    """)
    assert result.stdout.split() == ["1", "1", "2", "2", "2", "2"]


def test_a_remote_index_can_be_passed_to_a_worker_and_a_local_one_says_why_not(run):
    result = run("""
        from concurrent.futures import ProcessPoolExecutor
        from operator import methodcaller
        index = Client(address).index("docs")
        with ProcessPoolExecutor(1) as pool:
            print(index.count(), pool.submit(methodcaller("add", {"id": 2}), index).result())
            print(index.count(), pool.submit(repr, Client.local()).exception())
    """)
    assert result.stdout.startswith("1 1\n2 a local client cannot be sent to another process")


def test_forks_fail_and_repeat_no_call_of_another_thread(run):
    result = run("""
        from concurrent.futures import ThreadPoolExecutor
        client, forking = Client(address), True

        def work(name):
            index, added = client.create_index(name), 0
            while forking:
                added += index.add({"id": added})
                assert index.count() == added
                client.rename_index(name, name + "-away")
                client.rename_index(name + "-away", name)

        pool = ThreadPoolExecutor()
        workers = [pool.submit(work, name) for name in "abc"]
        for _ in range(12):
            client.index("docs").count()
            if not (child := os.fork()):
                signal.alarm(60)
                os._exit(client.index("docs").count())
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        forking = False
        for worker in workers:
            worker.result()
    """)
    assert result.stdout.split() == ["1"] * 12


def test_a_forked_child_does_not_end_its_parents_scan(run):
    result = run("""
        index = Client(address).index("docs")
        index.add({"id": number} for number in range(300))
        next(scan := index.scan())
        in_child(lambda: scan.close() or index.get(1))
        print(1 + len(list(scan)))
    """)
    assert result.stdout.splitlines() == ["{'id': 1}", "300"]


@pytest.mark.parametrize("making", ["Client(address)", "Client.local()"])
def test_a_client_works_after_the_main_thread_has_ended(run, tmp_path, making):
    result = run(f"""
        import atexit, threading
        client = {making}

        def write(id):
            print(index.add({{"id": id, "text": "late"}}), len(list(index.scan("late"))))

        def linger():
            threading.main_thread().join()
            write("thread")

        atexit.register(write, "handler")
        index = client.create_index("other")
        threading.Thread(target=linger).start()
    """)
    assert (result.stdout, result.stderr) == ("1 1\n1 2\n", "")
    assert list(tmp_path.iterdir()) == []


def test_a_local_client_may_start_after_the_main_thread_has_ended(run, tmp_path):
    result = run("""
        import asyncio, threading
        from ostraca import AsyncClient

        async def work():
            threading.main_thread().join()
            async with AsyncClient.local() as client:
                print(await (await client.create_index("docs")).add({"id": 1}))

        threading.Thread(target=asyncio.run, args=[work()]).start()
    """)
    assert (result.stdout, result.stderr) == ("1\n", "")
    assert list(tmp_path.iterdir()) == []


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
