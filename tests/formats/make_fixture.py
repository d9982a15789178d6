"""Write this version's fixture: `PYTHONPATH=tests python tests/formats/make_fixture.py`.

Run it once for each release that changes a format. A fixture that exists is never rewritten.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import generators
from live_traffic import settled
from ostraca import Analyzer, Client
from processes import OSTRACA, Cluster

# Later versions may add indexes here, but must leave these as they are.
SCHEMAS = {
    "declared": {"fields": generators.FIELDS},
    "inferred": {"analyzer": Analyzer("french", stopwords=["the"], min_length=2)},
}


def fill_folder(folder, scratch):
    """Segments, a dictionary, deletions, copies and a split; and logs, as a crash leaves them."""
    os.environ["OSTRACA_TUNING"] = json.dumps({"idle_seconds": 1e6})
    rng = random.Random(0)
    with Client.local(scratch, shards=2) as client:
        declared = client.create_index("declared", shards=1, replicas=2, **SCHEMAS["declared"])
        generators.write_history(rng, [declared], 1800)
        client.rebalance("declared", shards=2)
        settled(client)
        inferred = client.create_index("inferred", **SCHEMAS["inferred"])
        inferred.add({"id": n, "text": generators.words(rng, 9), "n": n % 7} for n in range(60))
    with Client.local(scratch, shards=2) as client:
        generators.write_history(rng, [client.index("declared")], 80)
        client.index("inferred").add([{"id": 3, "extra": "merged"}], merge=True)
        client.index("inferred").delete(where={"n": 5})
        shutil.copytree(scratch, folder)
        return {name: {hit.id: hit.doc for hit in client.index(name).scan()} for name in SCHEMAS}


def back_up(documents, path, scratch):
    with Cluster(scratch, 1) as cluster, Client(cluster.address) as client:
        client.create_index("declared", **SCHEMAS["declared"]).add(documents.values())
        command = ["backup", "declared", path, f"--server={cluster.address}"]
        subprocess.run([*OSTRACA, *command], check=True)


def main():
    archive = Path(__file__).with_name(f"{version('ostraca')}.tar.xz")
    if archive.exists():
        sys.exit(f"{archive} exists already")
    with tempfile.TemporaryDirectory() as name:
        (fixture := Path(name, "fixture")).mkdir()
        documents = fill_folder(fixture / "data", Path(name, "local"))
        (fixture / "documents.json").write_text(json.dumps(documents))
        back_up(documents["declared"], fixture / "declared.backup", Path(name, "cluster"))
        shutil.make_archive(str(archive).removesuffix(".tar.xz"), "xztar", fixture)


if __name__ == "__main__":
    main()
