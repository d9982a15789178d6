"""A shop's search, fed from a spreadsheet. Start `ostraca up`, then:

python examples/shop.py rebuild examples/products.csv
python examples/shop.py search kettle --category Kitchen --under 50
python examples/shop.py reprice 0041 29.90
"""

import os
import subprocess
import sys

import typer

from ostraca import Client, Range

SERVER = os.environ.get("OSTRACA_SERVER", "127.0.0.1:7400")
LIVE, NEXT = "products", "products-next"
FIELDS = [
    "name:text:weight=3",
    "description:text",
    "category:keyword",
    "price:number",
    "stock:number",
]

app = typer.Typer()
client = Client(SERVER)
products = client.index(LIVE)


@app.command()
def rebuild(sheet: str) -> None:
    """Run it nightly. Shoppers see the old catalogue until the whole new one is ready."""
    if NEXT in client.list_indexes():  # Left by a rebuild that failed.
        client.drop_index(NEXT)
    index = [sys.executable, "-m", "ostraca_cli", "index", NEXT, sheet, "--id-field=sku"]
    failed = subprocess.call([*index, *(f"--field={field}" for field in FIELDS)])
    if failed or not client.index(NEXT).count(where={"price": Range(), "stock": Range()}):
        sys.exit("The sheet has bad rows, or no prices or stock. The catalogue is unchanged.")
    client.rename_index(NEXT, LIVE, replace=True)


@app.command()
def reprice(sku: str, price: str) -> None:
    """Change one price, until the next rebuild."""
    if products.get(sku) is None:  # A merge would insert it, with nothing but a price.
        sys.exit(f"There is no product {sku}.")
    products.add({"id": sku, "price": price}, merge=True)


@app.command()
def search(words: str, category: str | None = None, under: float | None = None) -> None:
    """List what is in stock, and how much of it each category has."""
    where = {"stock": Range(gt=0), "price": Range(lt=under)}
    if category:
        where["category"] = category
    results = products.search(words, where=where, facets=["category"], count=True)
    for hit in results:
        print(f"{hit.id}  {hit.doc['name']}  {float(hit.doc['price']):.2f}")
    print(f"{results.total} in stock: {results.facets['category']}")


if __name__ == "__main__":
    app()
