"""Losing each of three brokers in turn. `pytest -m slow -s` prints the pauses."""

import pytest

import edgewise
from tests.cluster.three_brokers import ThreeBrokers, Uploads
from tests.cluster.tools import new_cluster, require_java

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


def test_the_loss_of_any_broker_loses_no_image(tmp_path):
    require_java()
    settings = {"kafka__partitions": 3, "kafka__session_timeout": "10s"}
    with ThreeBrokers(tmp_path) as brokers, new_cluster(tmp_path, brokers, **settings) as cluster:
        cluster.start()
        kafka, group = cluster.kafka, f"{cluster.kafka.prefix}.edge.bulk"
        roles = {
            "a coordinator": lambda: kafka.call(lambda link: link.admin.find_coordinator(group)),
            "the controller": brokers.controller,
            "the last one": lambda: min(spared),
        }
        spared = set(brokers.nodes)
        with edgewise.Client(cluster.services["gateway"].address) as client:
            with Uploads(client) as uploads:
                uploads.longest_wait(8)
                for role, find in roles.items():
                    node, controller = find(), brokers.controller()
                    spared.discard(node)
                    with brokers.without(node, kafka):
                        wait = uploads.longest_wait()
                    print(f"\nwithout {node} ({role}; the controller was {controller}): waited {wait:.1f} s")
            ids = sorted(each.result()[0] for each in uploads.sent)
            assert sorted(image.id for image in client.images()) == ids
        logs = "".join(service.log.read_text() for service in cluster.services.values())
        assert "sent again" not in logs
        assert "Kafka" not in logs  # no link was given up
