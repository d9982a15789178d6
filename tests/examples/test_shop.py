from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest


@pytest.fixture
def shop(run, cluster, client):
    return partial(run, "shop.py", server=cluster.address)


def test_a_day_in_the_shop(shop, client, examples, tmp_path):
    sheet, live = examples / "products.csv", client.index("products")
    shop("rebuild", sheet)
    shop("reprice", "0041", "29.9")
    assert shop("search", "kettles", "--under=30").stdout.splitlines() == [
        "0042  Travel kettle  19.90",
        "0041  Steel kettle  29.90",
        "0107  Café teapot  24.00",
        "3 in stock: {'Kitchen': 2, 'Travel': 1}",
    ]

    tonight = tmp_path / "tonight.csv"
    tonight.write_text(sheet.read_text("utf-8").replace("34.50", "ask us"), "utf-8")
    assert "tonight.csv:2: field 'price'" in shop("rebuild", tonight, status=1).stderr
    assert (live.count(), live.get("0041")["price"]) == (6, "29.9")

    tonight.write_text("\n".join(sheet.read_text("utf-8").splitlines()[:3]), "utf-8")
    with ThreadPoolExecutor() as pool:
        rebuilding, seen = pool.submit(shop, "rebuild", tonight), set()
        while not rebuilding.done():
            seen.add(live.count())
        rebuilding.result()
    assert seen <= {6, 2}
    assert (live.count(), client.list_indexes()) == (2, ["products"])
