"""Builds the image and runs its program, with no container engine. Run by `make check-deploy`."""

import contextlib
import json
import os
import platform
import shutil
import signal
import subprocess
import uuid
from functools import partial
from pathlib import Path

import pytest

from deploy.compose_steps import run_compose_cluster
from deploy.containers import DEPLOY, ROOT, Deployment, output_of, tool

pytestmark = pytest.mark.timeout(1800)
AUTHORITIES = "etc/ssl/certs/ca-certificates.crt"
OWNER = 10001


def buildah(*arguments):
    return output_of(tool("buildah"), *arguments).strip()


@contextlib.contextmanager
def working_container(image):
    name = buildah("from", "--pull-never", image)
    try:
        yield name
    finally:
        buildah("rm", name)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """The local image that BASE names, or else Debian with Python, made without any registry."""
    if given := os.environ.get("BASE"):
        yield given
        return
    name = f"localhost/ostraca-base:{uuid.uuid4().hex}"
    root = tmp_path_factory.mktemp("base") / "root"
    packages = "--include=python3,python3-venv,ca-certificates"
    # Debian 14 has Python 3.14. An older debootstrap knows its script only as sid's.
    release = ["forky", root, "http://deb.debian.org/debian", "sid"]
    output_of(tool("debootstrap"), "--variant=minbase", packages, *release)
    shutil.copy(f"/{AUTHORITIES}", root / AUTHORITIES)  # So that pip trusts what this machine does.
    shutil.rmtree(root / "var/cache/apt")
    with working_container("scratch") as container:
        buildah("add", container, root, "/")
        buildah("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", container)
        buildah("commit", container, name)
    shutil.rmtree(root)
    yield name
    buildah("rmi", name)


@pytest.fixture(scope="module")
def image(base):
    name = f"localhost/ostraca:{uuid.uuid4().hex}"
    # The timestamp resets every file's time, which is the worst that a layer can do to a cache.
    options = ["--isolation=chroot", "--pull-never", "--format=docker", "--timestamp=0"]
    options += [f"--build-arg=BASE={base}", f"--file={DEPLOY}/Dockerfile", f"--tag={name}"]
    buildah("bud", *options, ROOT)
    yield name
    buildah("rmi", name)


class ImageDeployment(Deployment):
    """Each container has the image's files and user, and can write only to its volumes."""

    def __init__(self, image, containers, root):
        super().__init__(containers, root)
        self.names = {
            each.host: self.enter_context(working_container(image)) for each in containers
        }

    def invocation(self, container, command):
        name = self.names[container.host]
        files = buildah("mount", name)
        options = [f"--volume={files}{path}:{path}:ro" for path in ("/opt", "/tmp", "/var/tmp")]
        for mount in container.mounts:
            os.chown(folder := self.folder(container, mount), OWNER, 0)
            options.append(f"--volume={folder}:{mount}")
        for variable, value in container.environment.items():
            options.append(f"--env={variable}={self.on_loopback(container, value)}")
        return ["buildah", "run", "--isolation=chroot", *options, name, "--", *command], None

    def end(self, process):
        """Signal the server itself, which is the last of a chain of buildah's processes."""
        pid = process.pid
        with contextlib.suppress(FileNotFoundError):
            while children := "".join(
                task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children")
            ):
                pid = int(children.split()[0])
        if process.poll() is None:
            os.kill(pid, signal.SIGTERM)
        assert process.wait(30) == 0


def test_it_has_a_health_check_and_is_not_root(image):
    config = json.loads(buildah("inspect", "--type=image", image))["Docker"]["config"]
    assert config["User"] == f"{OWNER}:{OWNER}"
    assert config["Healthcheck"]["Test"] == ["CMD", "ostraca", "health"]


def test_its_program_forms_the_compose_cluster_without_compiling(image, tmp_path, capfd):
    run_compose_cluster(partial(ImageDeployment, image), tmp_path)
    said = capfd.readouterr()
    assert said.out.count("Listening on") == 4 and "Compiling" not in said.err


SEARCH = """
import llvmlite.binding, ostraca
from ostraca_shard import jit
with ostraca.Client.local("/data/try") as client:
    index = client.create_index("fleet")
    index.add({"id": n, "text": "boat " + "sail " * n} for n in range(600))
    assert index.search("sail")[0].id == "599" and index.count('"boat sail"') == 599
assert jit._kernels and all(k.stats.cache_hits and not k.stats.cache_misses for k in jit._kernels)
print(llvmlite.binding.get_host_cpu_name())
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an old x86 CPU")
def test_another_user_on_an_older_cpu_finds_every_kernel_compiled(image):
    emulator = tool("qemu-x86_64-static")
    with working_container(image) as container:
        run = ["buildah", "run", "--isolation=chroot", "--user=54321:0"]
        run += [f"--volume={emulator}:/qemu:ro", container, "--", "/qemu", "-cpu", "Nehalem"]
        run += ["/opt/ostraca/bin/python", "-c", SEARCH]
        assert output_of(*run, stdin=subprocess.DEVNULL).strip() == "nehalem"
