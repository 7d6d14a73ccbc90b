"""The topics. Each is named after what reads it, and so is its consumer group."""

from aiokafka.admin import NewTopic

from edgewise.analysis.stages import STAGES
from edgewise_services.runtime.cluster_settings import KafkaSettings

#: The services that read pictures, in the order of the pipeline.
READERS = (*STAGES, "search")
LANES = ("live", "bulk")
_WEEK_SECONDS = 7 * 86_400
_SEGMENTS = 4  # Kafka deletes only whole segments, so their size decides how closely retention is kept
_SEGMENT_BYTES = 50 << 20, 1 << 30  # the least and the most that Confluent Cloud accepts
_BROKERS_DEFAULT = -1


class Topics:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self.dead = f"{settings.prefix}.dead"
        self.alerts = f"{settings.prefix}.alerts"

    def read_by(self, service: str, lane: str) -> str:
        return f"{self._settings.prefix}.{service}.{lane}"

    def definitions(self) -> list[NewTopic]:
        settings = self._settings
        pictures = [self.read_by(service, lane) for service in READERS for lane in LANES]
        return [
            *(self._defined(name, settings.partitions, settings.retention) for name in pictures),
            *(self._defined(name, 1, _WEEK_SECONDS) for name in (self.dead, self.alerts)),
        ]

    def _defined(self, name: str, partitions: int, seconds: float) -> NewTopic:
        least, most = _SEGMENT_BYTES
        limits = {
            "retention.ms": seconds * 1000,
            "segment.ms": seconds * 1000 / _SEGMENTS,
            "retention.bytes": self._settings.partition_size,
            "segment.bytes": min(max(self._settings.partition_size / _SEGMENTS, least), most),
        }
        configs = {key: str(round(value)) for key, value in limits.items()}
        topic = NewTopic(name, partitions, 1, topic_configs=configs)
        topic.replication_factor = self._settings.replicas or _BROKERS_DEFAULT  # its constructor refuses -1
        return topic
