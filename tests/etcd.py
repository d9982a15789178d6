"""A real etcd cluster for tests, on loopback ports."""

import contextlib
import os
import shutil
import socket
import subprocess

import grpc
import pytest
from aetcd import rpc as etcd

from ostraca_core import rpc
from ostraca_core.security import Credentials
from processes import Server, eventually


class Member(Server):
    """It has a server's `kill`, `start`, `stopped` and `frozen`, and keeps its data."""

    def __init__(self, folder, address, arguments, credentials):
        super().__init__("etcd", folder, *arguments)
        self.name, self.address, self.credentials = folder.name, address, credentials

    @property
    def is_listening(self):
        return bool(self.process)

    def launch(self):
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.folder.with_suffix(".log").open("ab") as log:
            self.process = subprocess.Popen(
                ["etcd", f"--data-dir={self.folder}", *self.arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def wait_until_listening(self):
        """A member answers only once it is part of a majority."""
        eventually(lambda: self.status().leader, seconds=30, errors=grpc.RpcError)

    def start(self):
        self.launch()
        self.wait_until_listening()

    def status(self):
        assert self.process.poll() is None, self.folder.with_suffix(".log").read_text()[-2000:]
        return self.call(etcd.MaintenanceStub, "Status", etcd.StatusRequest(), timeout=0.5)

    def call(self, stub, method, request, timeout=5, **options):
        with rpc.dialer(self.credentials, grpc)(self.address) as channel:
            return getattr(stub(channel), method)(request, timeout=timeout, **options)


class Etcd:
    """`tls` is Credentials with a ca, cert and key: members serve with them, and demand the like.

    `flags` go to every member.
    """

    def __init__(self, root, members=1, tls=None, flags=()):
        if not shutil.which("etcd"):
            refuse = pytest.fail if os.environ.get("OSTRACA_NO_SKIPS") else pytest.skip
            refuse("etcd is not on the PATH; Debian's package is etcd-server")
        addresses = _free_addresses(2 * members)
        self.addresses = addresses[:members]
        peers = {f"etcd-{n}": f"http://{each}" for n, each in enumerate(addresses[members:])}
        shared = [f"--initial-cluster={','.join(map('='.join, peers.items()))}", *flags]
        if tls:
            shared += [f"--cert-file={tls.cert}", f"--key-file={tls.key}"]
            shared += [f"--trusted-ca-file={tls.ca}", "--client-cert-auth"]
        self.members = []
        for address, (name, peer) in zip(self.addresses, peers.items(), strict=True):
            url = f"{'https' if tls else 'http'}://{address}"
            arguments = [f"--name={name}", *shared]
            arguments += [f"--listen-client-urls={url}", f"--advertise-client-urls={url}"]
            arguments += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
            self.members.append(Member(root / name, address, arguments, tls or Credentials()))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Start every member that is not running."""
        stopped = [member for member in self.members if not member.process]
        for member in stopped:
            member.launch()
        for member in stopped:
            member.wait_until_listening()

    def kill(self):
        for member in self.members:
            member.kill()

    def leader(self):
        def find():
            for member in self.members:
                with contextlib.suppress(grpc.RpcError):
                    status = member.process and member.status()
                    if status and status.leader == status.header.member_id:
                        return member
            return None

        return eventually(find)

    def require_login(self, password):
        """Turn authentication on, with a user `ostraca` who may use the keys under /ostraca/."""
        keys = etcd.Permission(permType="READWRITE", key=b"/ostraca/", range_end=b"/ostraca0")
        steps = []
        for name, secret in [("root", os.urandom(8).hex()), ("ostraca", password)]:
            steps += [
                ("UserAdd", etcd.AuthUserAddRequest(name=name, password=secret)),
                ("RoleAdd", etcd.AuthRoleAddRequest(name=name)),
                ("UserGrantRole", etcd.AuthUserGrantRoleRequest(user=name, role=name)),
            ]
        steps += [
            ("RoleGrantPermission", etcd.AuthRoleGrantPermissionRequest(name="ostraca", perm=keys)),
            ("AuthEnable", etcd.AuthEnableRequest()),
        ]
        leader = self.leader()
        for method, request in steps:
            leader.call(etcd.AuthStub, method, request)


def _free_addresses(count):
    """Members must know each other's ports before they start, so none can ask for port 0."""
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in held]
