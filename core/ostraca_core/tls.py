"""Certificates for gRPC and HTTP. gRPC would only log why it rejects a file, so each is checked."""

import ssl
from pathlib import Path

import grpc

from ostraca_core.errors import InvalidRequest
from ostraca_core.security import Credentials


def server_context(cert: Path, key: Path) -> ssl.SSLContext:
    for path in (cert, key):
        _read(path)  # OpenSSL does not say which one it could not open.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        # The empty password makes an encrypted key fail, where none would make it prompt.
        context.load_cert_chain(cert, key, password="")
    except OSError as error:
        reason = "they are not a PEM certificate and its unencrypted key"
        if "MISMATCH" in str(error):
            reason = "the key belongs to another certificate"
        raise InvalidRequest(f"cannot use {cert} and {key} for TLS: {reason}") from None
    return context


def server_credentials(cert: Path, key: Path) -> grpc.ServerCredentials:
    server_context(cert, key)
    return grpc.ssl_server_credentials([(_read(key), _read(cert))])


def channel_credentials(credentials: Credentials) -> grpc.ChannelCredentials:
    ca, cert, key = credentials.ca, credentials.cert, credentials.key
    contents = [_read(path) if path else None for path in (ca, key, cert)]
    try:
        if ca:
            ssl.create_default_context(cafile=ca)
    except OSError:
        raise InvalidRequest(
            f"cannot use {ca} as a certificate authority: it holds no PEM certificate"
        ) from None
    if cert and key:
        server_context(cert, key)
    return grpc.ssl_channel_credentials(*contents)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidRequest(f"cannot read {path} for TLS: {error.strerror}") from None
