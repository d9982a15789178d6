"""The life of the Compose cluster, for plain processes and for the image alike."""

import json

from deploy.compose_file import compose_containers, image_command, make_tokens
from deploy.expectations import check_answers, check_guarded, fill
from processes import eventually


def run_compose_cluster(make_deployment, folder):
    tokens = make_tokens(folder)
    containers = compose_containers({**tokens, "DOCUMENTS": "500"})
    with make_deployment(containers, folder) as deployment:
        (coordinator,), shards = deployment.of_role("coordinator"), deployment.of_role("shard")
        check = image_command("HEALTHCHECK")
        deployment.start(coordinator)
        eventually(lambda: deployment.run(coordinator, check).returncode == 0, 60)
        assert deployment.run(shards[0], check).returncode == 1
        deployment.start(*shards)

        client = deployment.connect(tokens["OSTRACA_ADMIN_TOKEN"], tls=False)
        index = fill(client)
        check_answers(index)
        assert [shard.documents > 0 for shard in index.stats().shards] == [True] * 3
        check_guarded(deployment, tokens["OSTRACA_SEARCH_TOKEN"], tls=False)
        assert deployment.run(shards[0], check).returncode == 0

        (tester,) = [each for each in containers if each.spec.get("profiles") == ["loadtest"]]
        run = deployment.run(tester, [*tester.command, "--duration=0.2", "--warmup=0", "--json"])
        assert run.returncode == 0, run.stderr
        assert len(json.loads(run.stdout[run.stdout.index("{") :])["steps"]) == 3
        assert client.index("generated").count() == 500
