import socket

from ostraca_coordinator.web import scrape
from processes import Server
from web.helpers import BOOKS, Http, Samples, troubled_status


def test_a_scrape_counts_searches_and_describes_the_cluster(http):
    (before,) = Samples(http("/metrics").body)("queries_total", outcome="ok")
    http("/api/indexes/books/search?q=sand")
    found = Samples(http("/metrics").body)
    assert found("queries_total", outcome="ok") == [before + 1]
    assert found("server_up") == [1, 1]
    assert found("health", health="healthy") == [1]
    assert found("index_documents", index="books") == [len(BOOKS)]
    assert found("shard_range_ratio", index="books") == [0.5, 0.5]
    assert found("process_resident_memory_bytes")[0] > 1e6


def test_every_kind_of_copy_is_told():
    found = Samples(scrape.render(troubled_status()))
    assert found("health") == found("index_health") == [0, 0, 1, 0]
    assert found("index_copies") == [3, 2, 1, 1]
    assert found("server_up", zone="south") == [0]
    assert found("server_draining") == [0, 1, 0, 0]
    assert found("copy_lag_commits", role="backup") == [2]
    assert found("copy_up", role="backup") == [1, 0]
    assert found("copy_up", role="missing", shard="2") == [0]
    assert found("copy_progress_ratio") == [0.4]
    assert found("copy_disk_bytes", server="a:7410") == [9000]
    assert found("shard_range_ratio", first_hash="c000000000000000") == [0.25]


def test_without_a_status_the_rest_is_served():
    found = Samples(scrape.render(None))
    assert found("status_up") == [0]
    assert found("process_cpu_seconds_total")
    assert not found("health")


def test_a_coordinator_that_reaches_no_shard_server_is_probed_and_scraped(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        shard = f"127.0.0.1:{reserved.getsockname()[1]}"
        lonely = Server("coordinator", tmp_path, environment={"OSTRACA_SHARD": shard})
        lonely.start()
        try:
            http = Http(lonely.http)
            assert http("/healthz").status == 200
            found = Samples(http("/metrics").body)
        finally:
            lonely.kill()
    assert found("process_cpu_seconds_total")
    assert 0 in found("server_up") + found("status_up")
