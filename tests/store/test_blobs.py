"""The contract of `Blobs`, in a folder and on a real S3 server."""

import random
import re
import secrets

import pytest

from edgewise.errors import NotFoundError, UnavailableError
from edgewise.store.blobs.folder import FolderBlobs
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.blobs.s3 import S3Blobs
from edgewise.v1.image_pb2 import Image
from tests.proxy import Proxy
from tests.seaweed import BUCKET, KEYS, REGION, SeaweedFs


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with SeaweedFs(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


def on_s3(seaweed, bucket=BUCKET, keys=KEYS, proxy=None):
    endpoint = (proxy or seaweed).endpoint
    return S3Blobs(bucket, prefix=secrets.token_hex(4), endpoint=endpoint, region=REGION, keys=keys)


@pytest.fixture(params=["folder", "s3"])
def blobs(request, tmp_path):
    return FolderBlobs(tmp_path) if request.param == "folder" else on_s3(request.getfixturevalue("seaweed"))


@pytest.mark.parametrize("size", [0, 1, 9 << 20])
def test_what_is_put_comes_back_and_replaces_what_was_there(blobs, size):
    data = random.Random(size).randbytes(size)
    blobs.put("ab/one", b"earlier")
    blobs.put("ab/one", data)
    assert blobs.get("ab/one") == data


def test_a_removed_key_is_not_found_and_removing_it_again_is_harmless(blobs):
    blobs.put("ab/one", b"1")
    blobs.put("ab/two", b"2")
    for keys in (["ab/one", "cd/never"], ["ab/one"], []):
        blobs.remove(keys)
    with pytest.raises(NotFoundError):
        blobs.get("ab/one")
    assert blobs.keys("ab") == ["ab/two"]


def test_keys_are_listed_by_folder(blobs):
    keys = [f"ab/{number}" for number in range(120)]
    blobs.put_copies(dict.fromkeys([*keys, "abc/1"], b"x"))
    assert sorted(blobs.keys("ab")) == sorted(keys) and blobs.keys("zz") == []


def test_pictures_are_listed_with_their_latest_details_and_removed_whole(blobs):
    pictures = Pictures(blobs)
    gone, relabelled, damaged = (Image(id=name, blob=f"ab-{name}") for name in "123")
    for image in (gone, relabelled, damaged):
        pictures.put(image, b"working", b"original")
    relabelled.labels.append("new")
    pictures.put_details([gone, relabelled])
    blobs.put("ab/ab-3.working", blobs.get("ab/ab-3.working")[:-3])
    pictures.remove([gone.blob])
    assert list(pictures.stored()) == [
        relabelled,
        Image(blob="ab-3", failure="the blob ab/ab-3.working is damaged"),
    ]
    assert (pictures.working(relabelled), pictures.original(damaged)) == (b"working", b"original")
    assert not [key for key in blobs.keys("ab") if gone.blob in key]


@pytest.mark.parametrize("wrong", [{"keys": (KEYS[0], "a-wrong-secret")}, {"bucket": "absent"}])
def test_a_wrong_key_or_bucket_is_a_passing_fault_and_never_a_missing_picture(seaweed, wrong):
    with pytest.raises(UnavailableError, match="the S3 bucket") as caught:
        on_s3(seaweed, **wrong).get("ab/one")
    assert "a-wrong-secret" not in str(caught.value)


def test_s3_removes_hundreds_of_pictures_in_a_few_requests(seaweed):
    with Proxy(seaweed.endpoint) as proxy:
        Pictures(on_s3(seaweed, proxy=proxy)).remove([f"ab{number}" for number in range(200)])
    methods = re.findall(rb"([A-Z]+) /\S* HTTP/1.1", proxy.sent)
    assert set(methods) == {b"POST"} and len(methods) < 10


def test_no_request_to_s3_has_to_carry_a_large_original_whole(seaweed):
    with Proxy(seaweed.endpoint) as proxy:
        blobs = on_s3(seaweed, proxy=proxy)
        blobs.put("ab/large", data := bytes(range(251)) * 50_000)
        assert blobs.get("ab/large") == data
    assert max(map(int, re.findall(rb"content-length: (\d+)", proxy.sent))) == 5 << 20
    assert proxy.sent.count(b"range: bytes=") == 3
