"""Writers and readers on a real cluster, through every kind of fault.

OSTRACA_CHAOS_SECONDS adds so many seconds of random faults to each set-up, and OSTRACA_CHAOS_SEED
picks them. A seed fixes the faults and the requests, but not how the processes interleave.
"""

import contextlib
import os
import random
import signal
import subprocess
import time
from collections import Counter
from typing import NamedTuple

import pytest

from chaos import schedule
from chaos.faults import Faults
from chaos.history import violations
from chaos.rig import Rig
from chaos.workload import BUSY, EVERYTHING, FIELDS, QUERIES, SHARDS, STILL, Workload
from ostraca import Client
from processes import OSTRACA, eventually
from reference import Reference, pairs

SECONDS = float(os.environ.get("OSTRACA_CHAOS_SECONDS", "0"))
SEED = int(os.environ.get("OSTRACA_CHAOS_SEED", "1"))
OPTIONS = [{"limit": 5}, {"limit": EVERYTHING}, {"limit": EVERYTHING, "scorer": "tfidf"}]

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/net"), reason="partitions need /proc")


class Played(NamedTuple):
    episode: schedule.Episode
    start: float
    end: float  # When the cluster was healthy again.
    shards: int  # By then.


@pytest.mark.timeout(300 + 2 * SECONDS)
@pytest.mark.parametrize("store", ["file", "etcd"])
def test_faults_lose_nothing_and_change_no_answer(tmp_path, store):
    print(f"\nseed {SEED}; the servers' logs are in {tmp_path}")
    with Rig(tmp_path, with_etcd=store == "etcd") as rig:
        with Workload(rig, SEED) as work:
            played = list(play_all(rig, work))
        rig.wait_for_health()
        with rig.client() as client:
            last = work.scan(client.index(BUSY))
            assert not last.error
            assert_none(violations(work.writes, work.reads))
            check_every_copy(rig, client, work, last.docs)
        assert_none(violations(work.writes, work.reads))
        check_folders(rig)

    assert_none(wrong_rankings(work))
    assert_none(rig.tracebacks())
    requests = [*work.writes, *work.reads, *work.rankings]
    answered = Counter(each.kind for each in requests if not each.error)
    print(f"{len(played)} episodes; answered {dict(answered)} of {len(requests)}")
    assert len(answered) == 8 and min(answered.values()) >= 3
    assert answered.total() > 0.5 * len(requests) and len(last.docs) > 5
    assert {each.shards for each in played} != {SHARDS}
    assert_none(needless_failures(work, played))


def play_all(rig, work):
    rng, with_etcd = random.Random(SEED), bool(rig.etcd)
    for episode in schedule.tour(with_etcd):
        yield play(rig, work, episode, random.Random(rng.random()))
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        episode = schedule.random_episode(rng, with_etcd)
        yield play(rig, work, episode, random.Random(rng.random()))


def play(rig, work, episode, rng):
    faults, start = Faults(rig, rig.wait_for_health(), rng), time.monotonic()
    print(f"{start:.1f} {' + '.join(episode.faults)} for {episode.seconds} s", flush=True)
    with contextlib.ExitStack() as stack:
        for name in episode.faults:
            stack.enter_context(getattr(faults, name)())
            time.sleep(rng.uniform(0, 0.3))
        print(f"    {', '.join(faults.notes)}", flush=True)
        time.sleep(episode.seconds)
    mended = time.monotonic()
    status = rig.wait_for_health()
    played = Played(episode, start, time.monotonic(), status.indexes[0].shards)
    # Writes and reads must get through again after every episode, and not just in sum.
    eventually(lambda: is_flowing(work.writes, mended) and is_flowing(work.reads, mended), 60)
    report(work, played, mended)
    return played


def is_flowing(log, since):
    return sum(each.start > since and not each.error for each in log[-12:]) == 12


def report(work, played, mended):
    print(f"    healthy {played.end - mended:.1f} s after mending, with {played.shards} shards")
    for name, log in [("write", work.writes), ("read", work.reads + work.rankings)]:
        during = [each for each in log if each.end > played.start]
        errors = Counter(f"{each.kind}: {each.error}" for each in during if each.error)
        slowest = max(each.end - each.start for each in during)
        print(f"    {len(during)} {name}s, {errors.total()} failed, slowest {slowest:.1f} s")
        for error, times in errors.most_common(3):
            print(f"        {times} x {error}")


def assert_none(found):
    found = list(found)
    assert not found, "\n".join([f"{len(found)} in all", *found[:20]])


def wrong_rankings(work):
    right = {query: (work.still.search(query), work.still.count(query)) for query in QUERIES}
    for read in work.rankings:
        if not read.error and (read.docs, read.count) != right[read.word]:
            yield f"{read} should be {right[read.word]}"


def needless_failures(work, played):
    """A scan may fail, as its snapshots go with their server."""
    mild = [each for each in played if each.episode.is_mild]
    for read in [*work.reads, *work.rankings]:
        for each in mild if read.error and read.kind != "scan" else ():
            if each.start < read.start and read.end < each.end:
                yield f"during {each.episode}: {read}"


def expected_rankings(reference):
    return [[reference.search(query, **options) for query in QUERIES] for options in OPTIONS]


def rankings_of(index):
    return [list(map(pairs, index.search_many(QUERIES, docs=False, **each))) for each in OPTIONS]


def check_every_copy(rig, client, work, docs):
    """Hide each server in turn. Of a shard's two copies, the other must then answer."""
    reference = Reference(FIELDS, "plain")
    reference.add(docs)
    expected = {BUSY: expected_rankings(reference), STILL: expected_rankings(work.still)}
    with Client.local() as local:
        fresh = local.create_index(BUSY, fields=FIELDS, analyzer="plain")
        fresh.add(docs)
        assert rankings_of(fresh) == expected[BUSY]
    for server in rig.shards:
        assert {index.replicas for index in rig.wait_for_health().indexes} == {2}
        with rig.network.cut([each.name for each in rig.coordinators], [server.name], "refused"):
            for name in expected:
                assert rankings_of(client.index(name)) == expected[name], f"without {server.name}"
            assert not work.scan(client.index(BUSY)).error
    rig.wait_for_health()


def check_folders(rig):
    for node in rig.nodes:
        node.kill(signal.SIGTERM)
    folders = [node.folder for node in (rig.shards if rig.etcd else rig.nodes)]
    checks = [
        subprocess.Popen([*OSTRACA, "check", folder], stdout=subprocess.PIPE, text=True)
        for folder in folders
    ]
    reports = [check.communicate()[0] for check in checks]
    assert [check.returncode for check in checks] == [0] * len(folders), reports
