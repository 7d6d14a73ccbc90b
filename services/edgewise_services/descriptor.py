"""The descriptor service: it makes the vectors and the record, and drops the pixels."""

from edgewise.analysis.profiles import prepare
from edgewise_services.runtime.settings import Settings
from edgewise_services.runtime.stage import serve_stage


def run(settings: Settings) -> None:
    serve_stage("descriptor", settings, prepare)  # the only stage that runs the deep network
