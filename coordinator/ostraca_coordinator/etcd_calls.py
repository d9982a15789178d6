"""Calls to an etcd cluster, through whichever member answers.

aetcd's own client has no TLS and waits for ever on a frozen member, so only its stubs are used.
"""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

import grpc
from aetcd import rpc as etcd

from ostraca_core import rpc
from ostraca_core.addresses import normalize_address
from ostraca_core.errors import InvalidRequest, Unavailable
from ostraca_core.security import Credentials

USER = "ostraca"

_ATTEMPT_SECONDS = 1.0
# Long enough for etcd to elect a leader, which takes it one to two seconds.
_CALL_SECONDS = 3.0
_PAUSE_SECONDS = 0.1
# Makes a member that knows it is cut off refuse at once.
_NEEDS_LEADER = ("hasleader", "true")
_ANOTHER_MEMBER_MAY_WORK = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.UNKNOWN,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNIMPLEMENTED,
}
# The second is what a client certificate gets whose common name is not a user of etcd.
_WANTS_LOGIN = ("user name is empty", "permission denied")
_LOGIN_EXPIRED = ("invalid auth token", "revision of auth store is old")
_TOO_LARGE = "the cluster map is too large for it; raise its --max-request-bytes, or drop indexes"
_NO_ACCESS = f"it needs a user {USER} whose password is the cluster token, with access to /{USER}/"
_EXPLANATIONS = {
    "request is too large": _TOO_LARGE,
    "larger than max": _TOO_LARGE,
    "database space exceeded": "it is full; compact and defragment it, then disarm its alarm",
    "authentication failed": f"the login failed; {_NO_ACCESS}",
    "permission denied": f"permission denied; {_NO_ACCESS}",
    "user name is empty": f"there is no cluster token to log in with; {_NO_ACCESS}",
}


class _Member:
    def __init__(self, address: str, channel: grpc.aio.Channel) -> None:
        self.address, self.channel = address, channel
        stubs = (etcd.KVStub(channel), etcd.LeaseStub(channel), etcd.AuthStub(channel))
        self.methods = {name: method for stub in stubs for name, method in vars(stub).items()}


class EtcdCalls:
    def __init__(self, endpoints: Sequence[str], credentials: Credentials) -> None:
        if not endpoints:
            raise InvalidRequest("give the address of at least one etcd member")
        dial = rpc.dialer(credentials, grpc.aio)
        self._members = [_Member(each, dial(each)) for each in map(normalize_address, endpoints)]
        self._current = 0
        self._password = credentials.token
        self._session: str | None = None

    async def call(self, method: str, request: Any) -> Any:
        return (await self.call_counting(method, request))[0]

    async def call_counting(self, method: str, request: Any) -> tuple[Any, int]:
        """Also return how many attempts failed first. Any of them may have taken effect."""
        give_up = time.monotonic() + _CALL_SECONDS
        failures: dict[str, str] = {}
        failed = unreachable_in_a_row = 0
        while True:
            position = self._current
            member = self._members[position]
            try:
                return await self._attempt(member, method, request), failed
            except grpc.aio.AioRpcError as error:
                failures[member.address] = _describe(error, member.address)
                if error.code() not in _ANOTHER_MEMBER_MAY_WORK:
                    raise Unavailable(failures[member.address]) from None
                unreachable = _says(error, "failed to connect", "resolving")
            failed += 1
            unreachable_in_a_row = unreachable_in_a_row + 1 if unreachable else 0
            if self._current == position:  # Another call may have moved on already.
                self._current = (position + 1) % len(self._members)
            if unreachable_in_a_row >= len(self._members) or time.monotonic() > give_up:
                raise Unavailable("; ".join(failures.values()))
            if failed % len(self._members) == 0:
                await asyncio.sleep(_PAUSE_SECONDS)

    async def close(self) -> None:
        for member in self._members:
            await member.channel.close()

    async def _attempt(self, member: _Member, method: str, request: Any) -> Any:
        """The cluster token is sent only to a member that has just asked for a login."""
        if self._session:
            try:
                return await _send(member, method, request, self._session)
            except grpc.aio.AioRpcError as error:
                if not _says(error, *_LOGIN_EXPIRED):
                    raise
                self._session = None
        try:
            return await _send(member, method, request)
        except grpc.aio.AioRpcError as error:
            if not (self._password and _says(error, *_WANTS_LOGIN)):
                raise
        login = etcd.AuthenticateRequest(name=USER, password=self._password)
        self._session = (await _send(member, "Authenticate", login)).token
        return await _send(member, method, request, self._session)


async def _send(member: _Member, method: str, request: Any, session: str | None = None) -> Any:
    metadata = (_NEEDS_LEADER, ("token", session)) if session else (_NEEDS_LEADER,)
    send = member.methods[method]
    if method != "LeaseKeepAlive":
        return await send(request, timeout=_ATTEMPT_SECONDS, metadata=metadata)
    stream = send(iter([request]), timeout=_ATTEMPT_SECONDS, metadata=metadata)
    replies = [reply async for reply in stream]
    return replies[0] if replies else etcd.LeaseKeepAliveResponse()


def _says(error: grpc.aio.AioRpcError, *signs: str) -> bool:
    return any(sign in (error.details() or "") for sign in signs)


def _describe(error: grpc.aio.AioRpcError, address: str) -> str:
    peer = f"etcd at {address}"
    reason = next((why for sign, why in _EXPLANATIONS.items() if _says(error, sign)), None)
    if reason or _says(error, "etcdserver: "):
        return f"{peer} refused: {reason or str(error.details()).partition('etcdserver: ')[2]}"
    return str(rpc.error_from_rpc(error, peer))
