"""Reads deploy/kubernetes, and makes of it the pods that a cluster would run."""

import base64
import functools
import re

import yaml

from deploy.compose_file import image_command
from deploy.containers import DEPLOY, Container, output_of, tool

KUBERNETES = DEPLOY / "kubernetes"
NAMESPACE = "ostraca"


@functools.cache
def read_objects(variant):
    """Debian has no kustomize, so this stands in. `make check-deploy` compares the two."""
    return _build(KUBERNETES / variant)


def _build(path):
    if path.is_file():
        return list(yaml.safe_load_all(path.read_text()))
    (settings,) = _build(path / "kustomization.yaml")
    objects = {
        (each["kind"], each["metadata"]["name"]): each
        for name in settings["resources"]
        for each in _build(path / name)
    }
    for entry in settings.get("patches", ()):
        (patch,) = _build(path / entry["path"])
        key = patch["kind"], patch["metadata"]["name"]
        objects[key] = _merge(objects[key], patch)
    return list(objects.values())


def _merge(old, patch):
    """A strategic merge, as far as the overlay uses one. What a patch lists comes first."""
    if isinstance(old, dict):
        merged = old | {name: _merge(old.get(name), value) for name, value in patch.items()}
        return {name: value for name, value in merged.items() if value is not None}
    if isinstance(old, list) and patch:
        key = "mountPath" if "mountPath" in patch[0] else "name"
        rest = {each[key]: each for each in old}
        merged = [_merge(rest.pop(each[key], {}), each) for each in patch]
        return [each for each in merged if each.get("$patch") != "delete"] + list(rest.values())
    return patch


def specs(variant, kind):
    objects = [each for each in read_objects(variant) if each["kind"] == kind]
    return {each["metadata"]["name"]: each["spec"] for each in objects}


def secrets_text(folder):
    tool("openssl")
    return output_of(KUBERNETES / "make-secrets", folder)


def make_secrets(folder):
    return {
        secret["metadata"]["name"]: {key: base64.b64decode(x) for key, x in secret["data"].items()}
        for secret in yaml.safe_load_all(secrets_text(folder))
    }


def pods(variant, secrets):
    """A secret, key, volume or $(VARIABLE) that does not exist is a KeyError."""
    return [
        _pod(f"{name}-{number}", workload, secrets)
        for name, workload in specs(variant, "StatefulSet").items()
        for number in range(workload["replicas"])
    ]


def _pod(name, workload, secrets):
    pod = workload["template"]["spec"]
    (container,) = pod["containers"]
    fields = {"metadata.name": name, "metadata.namespace": NAMESPACE}
    fields["spec.nodeName"] = f"node-{name[-1]}"
    environment = {}

    def expand(text):
        return re.sub(r"\$\((\w+)\)", lambda variable: environment[variable[1]], text)

    for entry in container["env"]:
        match entry:
            case {"valueFrom": {"secretKeyRef": reference}}:
                value = secrets[reference["name"]][reference["key"]].decode()
            case {"valueFrom": {"fieldRef": reference}}:
                value = fields[reference["fieldPath"]]
            case _:
                value = expand(entry["value"])
        environment[entry["name"]] = value

    volumes = {each["metadata"]["name"]: {} for each in workload.get("volumeClaimTemplates", ())}
    volumes |= {each["name"]: secrets[each["secret"]["secretName"]] for each in pod["volumes"]}
    mounts = {each["mountPath"]: volumes[each["name"]] for each in container["volumeMounts"]}
    words = [*container.get("command", image_command("ENTRYPOINT")), *container["args"]]
    host = f"{name}.{workload['serviceName']}.{NAMESPACE}.svc"
    return Container(host, list(map(expand, words)), environment, mounts, container)
