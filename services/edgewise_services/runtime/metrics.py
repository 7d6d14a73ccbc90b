"""The Prometheus metrics that only a cluster has. The others are in `edgewise.runtime.metrics`."""

from prometheus_client import Counter, Gauge, Histogram

from edgewise.runtime.metrics import BUCKETS

MESSAGES = Counter("edgewise_stage_messages", "Messages that a stage has dealt with", ["stage", "lane"])
QUEUE_SECONDS = Histogram(
    "edgewise_queue_seconds", "Time that a message waited for a stage", ["stage", "lane"], buckets=BUCKETS
)
CONSUMER_LAG = Gauge("edgewise_consumer_lag", "Messages waiting for a stage", ["stage", "lane"])
RESENT = Counter("edgewise_resent_images", "Pending images found lost on their way, to be sent again")
