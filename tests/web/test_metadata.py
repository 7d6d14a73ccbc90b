"""Metadata and its filters are the same through HTTP, gRPC and the command line."""

import edgewise
from tests.commands import run, run_json, serving
from tests.pictures import mosaic_jpeg, write_mosaics
from tests.web.clients import http_client


def test_every_interface_writes_and_filters_metadata(tmp_path):
    first, _ = write_mosaics(photos := tmp_path / "photos", 2)
    (table := tmp_path / "products.csv").write_text("path,sku,price\n0000.jpg,A1,70\n0001.jpg,B2,120.5\n")
    with (
        serving(tmp_path / "index", "--workers", 1) as server,
        edgewise.Client(address := server.addresses["grpc"]) as client,
        http_client(server.addresses["console"]) as http,
    ):
        said = run("index", photos, "--metadata", table, "--set", "stock=true", "--server", address).stderr
        assert "describes 2 files: sku (text), price (number)" in said
        third = http.post("/v1/images", params={"metadata": '{"price": 5}'}, content=mosaic_jpeg(2)).json()[
            "id"
        ]
        changes = {"ids": [third], "add_labels": ["sold"], "metadata": {"sku": "C3", "price": 6}}
        assert http.patch("/v1/images", json=changes).json() == {"updated": 1}
        assert http.patch("/v1/images?where=sku=B2", json={"metadata": {"stock": None}}).json() == {
            "updated": 1
        }
        flags = "--where", "price<100", "--folder", photos, "--server", address
        assert run_json("update", "--set", "price=60", "--unset", "stock", *flags) == {"updated": 1}

        [hit] = run_json("search", third, *flags)
        assert (hit["name"], hit["metadata"]) == (str(first), {"price": 60, "sku": "A1"})
        asked = {"image": third, "where": ['{"price": {"lt": 100}}', "labels!=sold"]}
        assert http.post("/v1/search", params=asked).json()["hits"] == [hit]
        assert [image.metadata["price"] for image in client.images(where={"sku": ["B2", "C3"]})] == [6, 120.5]

        for refused in (
            http.patch("/v1/images", json={"add_labels": ["all"]}),
            http.patch("/v1/images", json={"ids": [third], "label": ["misspelt"]}),
            http.patch("/v1/images", json={"ids": [third], "metadata": {"a": [1]}}),
            http.post("/v1/images?metadata=[1]", content=mosaic_jpeg(3)),
            http.delete("/v1/images", params={"source": "files", "where": "{}"}),
            http.delete("/v1/images", params={"folder": "photos"}),
        ):
            assert refused.status_code == 400, refused.text
        assert http.delete("/v1/images", params={"folder": str(photos)}).json() == {"deleted": 2}
