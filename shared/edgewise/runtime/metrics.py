"""The Prometheus metrics of the engine. Workers return their timings, and the parent records them."""

from prometheus_client import Counter, Gauge, Histogram

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.1, 0.2, 0.35, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)

STAGE_SECONDS = Histogram(
    "edgewise_stage_seconds", "Processing time for an image", ["stage"], buckets=BUCKETS
)
STAGE_FAILURES = Counter("edgewise_stage_failures", "Images that a stage could not process", ["stage"])
SEARCHABLE_SECONDS = Histogram(
    "edgewise_searchable_seconds", "Time from acceptance to being searchable", ["lane"], buckets=BUCKETS
)
QUERY_SECONDS = Histogram("edgewise_query_seconds", "Time to answer a query", ["mode"], buckets=BUCKETS)
IMAGES = Gauge("edgewise_images", "Images in the index", ["state"])
DISK_FREE_BYTES = Gauge("edgewise_disk_free_bytes", "Free space where blobs are kept", ["store"])
CATALOGUE_UP = Gauge("edgewise_catalogue_up", "Whether the catalogue answers", ["database"])
ALERT_MATCHES = Counter("edgewise_alert_matches", "Matches of saved queries")
OUTPUT_UP = Gauge("edgewise_output_up", "Whether a webhook or the MQTT broker takes matches", ["output"])
OUTPUT_WAITING = Gauge("edgewise_output_waiting", "Matches that an output is behind", ["output"])
OUTPUT_ATTEMPTS = Counter("edgewise_output_attempts", "Attempts to reach an output", ["output", "outcome"])
CAMERA_UP = Gauge("edgewise_camera_up", "Whether a camera is delivering frames", ["camera"])
CAMERA_FRAMES = Counter(
    "edgewise_camera_frames", "Sampled frames, by what became of them", ["camera", "fate"]
)
