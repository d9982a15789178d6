"""Certificates for gRPC and HTTP. gRPC would only log why it rejects a file, so each is checked."""

import ssl
from pathlib import Path

import grpc

from ostraca_core.errors import InvalidRequest
from ostraca_core.security import Credentials


def server_context(cert: Path, key: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # The empty password makes an encrypted key fail, where none would make it prompt.
        context.load_cert_chain(cert, key, password="")
    except OSError as error:
        reason = "they are not a PEM certificate and its unencrypted key"
        raise InvalidRequest(
            f"cannot use {cert} and {key} for TLS: "
            f"{reason if isinstance(error, ssl.SSLError) else error.strerror}"
        ) from None
    return context


def server_credentials(cert: Path, key: Path) -> grpc.ServerCredentials:
    server_context(cert, key)
    return grpc.ssl_server_credentials([(key.read_bytes(), cert.read_bytes())])


def channel_credentials(credentials: Credentials) -> grpc.ChannelCredentials:
    ca, cert, key = credentials.ca, credentials.cert, credentials.key
    try:
        if ca:
            ssl.create_default_context(cafile=ca)
    except OSError as error:
        reason = (
            "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise InvalidRequest(f"cannot use {ca} as a certificate authority: {reason}") from None
    if cert and key:
        server_context(cert, key)
    return grpc.ssl_channel_credentials(
        *(path.read_bytes() if path else None for path in (ca, key, cert))
    )
