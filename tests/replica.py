"""A search replica in this process, on shared stores, which is quick to fill with copies of one picture."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from edgewise.analysis.stages import practice_picture, run_stages
from edgewise.engine.backend import Backend, Stores
from edgewise.protocol.api import in_calls
from edgewise.protocol.ids import version_at
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1.image_pb2 import KIND_PICTURE, Image
from edgewise.v1.pipeline_pb2 import Picture
from tests import postgres


@contextmanager
def replica(url, vectors, blobs):
    """A backend of the classic profile on the PostgreSQL database at `url`."""
    catalogue = Catalogue.on_postgres(url, postgres.PASSWORD)
    stores, workers = Stores(catalogue, vectors, blobs, are_shared=True), Workers(1)
    with closing(Backend(stores, workers)) as backend, closing(workers):
        catalogue.migrate()
        backend.open_index("classic")
        yield backend


@contextmanager
def filled_replica(url, vectors, blobs, sources):
    """With a searchable image for each of `sources`, whose number is its id."""
    jpeg = practice_picture()
    images = [_image(str(number), source, len(jpeg)) for number, source in enumerate(sources)]
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(lambda image: Pictures(blobs).put(image, jpeg, None), images))
    with replica(url, vectors, blobs) as backend:  # which finds the pictures, and lists them as pending
        recipe = backend.generations.active().recipe_json
        features = run_stages(Picture(jpeg=jpeg, recipe=recipe)).features
        for some in in_calls(images, 100):
            backend.writer.write([Picture(image=each, recipe=recipe, features=features) for each in some])
        yield backend


def _image(name, source, size):
    key = str(uuid.uuid4())
    image = Image(id=name, item_id=name, name=name, source=source, key=key, blob=key, kind=KIND_PICTURE)
    image.version, image.stored_bytes, image.width, image.height = version_at(60), size, 240, 180
    return image
