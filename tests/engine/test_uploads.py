"""The ingest service's streams, with a stand-in for admission."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from edgewise.engine.ingest import uploads
from edgewise.v1.ingest_pb2 import UploadRequest, UploadResponse
from tests.waiting import PATIENCE_SECONDS


def test_uploads_with_one_id_take_effect_in_order_however_late_a_callback_runs(monkeypatch):
    first_submitted, second_submitted, finished = threading.Event(), threading.Event(), []

    class LateCallbacks(ThreadPoolExecutor):
        def submit(self, *arguments):
            future = super().submit(*arguments)
            if not first_submitted.is_set():
                future.add_done_callback(lambda _: second_submitted.wait(PATIENCE_SECONDS))
            return future

    def admit(_admission, _search, _request, data, _image):
        first_submitted.wait(PATIENCE_SECONDS)
        if data == b"second":
            time.sleep(0.3)  # the third has this long to overtake it
        finished.append(data)
        return UploadResponse()

    def requests():
        yield UploadRequest(id="same", data=b"first")
        first_submitted.set()
        yield UploadRequest(id="same", data=b"second")
        second_submitted.set()
        time.sleep(0.1)  # the first one's callbacks run now
        yield UploadRequest(id="same", data=b"third")

    monkeypatch.setattr(uploads, "ThreadPoolExecutor", LateCallbacks)
    monkeypatch.setattr(uploads, "admit_whole", admit)
    with closing(uploads.IngestService(None, None, concurrency=3)) as service:
        assert len(list(service.upload(requests()))) == 3
    assert finished == [b"first", b"second", b"third"]
