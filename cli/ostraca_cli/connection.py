"""Reaching a cluster from the command line. Secrets come from the environment, never a flag."""

import os
from pathlib import Path
from typing import TypedDict

# As Click reads the same variable for a server.
_TRUE = ("1", "true", "t", "yes", "y", "on")


class Access(TypedDict):
    token: str | None
    tls: Path | bool | None


def access_from_environment() -> Access:
    ca = os.environ.get("OSTRACA_TLS_CA")
    plaintext = os.environ.get("OSTRACA_PLAINTEXT", "").strip().lower() in _TRUE
    tls = Path(ca) if ca else False if plaintext else None
    return Access(token=os.environ.get("OSTRACA_TOKEN", "").strip() or None, tls=tls)
