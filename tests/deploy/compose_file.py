"""Reads deploy/compose.yaml and the Dockerfile as a container engine would."""

import json
import re
import shutil

import yaml

from deploy.containers import DEPLOY, Container, output_of

SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
_VARIABLE = re.compile(r"\$\$|\$\{(\w+):([-?])([^}]*)\}")


def image_command(instruction):
    line = re.search(rf"^{instruction} .*?(\[.*\])$", (DEPLOY / "Dockerfile").read_text(), re.M)
    return json.loads(line[1])


def make_tokens(folder):
    output_of(shutil.copy(DEPLOY / "make-tokens", folder))
    return dict(line.split("=") for line in (folder / ".env").read_text().splitlines())


def compose_containers(variables):
    def value(match):
        name, kind, fallback = match.groups()
        return (
            "$" if not name else variables[name] if kind == "?" else variables.get(name, fallback)
        )

    containers = []
    for name, service in SERVICES.items():
        words = [*service.get("entrypoint", image_command("ENTRYPOINT")), *service["command"]]
        command = [_VARIABLE.sub(value, word) for word in words]
        settings = {key: _VARIABLE.sub(value, text) for key, text in service["environment"].items()}
        mounts = {volume.split(":")[1]: {} for volume in service.get("volumes", ())}
        containers.append(Container(name, command, settings, mounts, service))
    return containers
