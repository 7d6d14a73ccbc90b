"""`edgewise serve` and `edgewise demo`: everything on one machine."""

from pathlib import Path
from typing import Annotated

from typer import Option

from edgewise_services.cli import options
from edgewise_services.cli.indexing import add_with_progress
from edgewise_services.cli.searching import print_hits, save_sheet
from edgewise_services.cli.tracks import print_tracks


def serve(
    watch: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Index what arrives here. Repeat for more.")
    ] = None,
    cameras: Annotated[
        list[str] | None, Option("--camera", metavar="NAME=URL", help="Index a camera. Repeat for more.")
    ] = None,
    *,
    endpoints: options.Endpoints,
    pipeline: options.Pipeline,
    data: options.Data = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Serve the web console and the gRPC API, and watch folders and cameras."""
    from edgewise.sources.camera import Camera
    from edgewise_services.cli.standalone import run_standalone

    settings = options.load_settings(
        config,
        data=data,
        watch=watch or None,
        cameras=[Camera.parse(camera) for camera in cameras] if cameras else None,
        **endpoints,
        **pipeline,
    )
    run_standalone(settings, as_json)


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where its index, picture and clip go.")] = Path("demo"),
    serve: Annotated[bool, Option(help="End on the web console.")] = True,
    http_port: options.HttpPort = None,
) -> None:
    """Index sample photos and a clip, search them and serve them, with nothing to prepare."""
    from edgewise.samples import PHOTOS, QUERIES
    from edgewise.sources.folders import Scan
    from edgewise_services.cli.demo_clip import write_street
    from edgewise_services.cli.standalone import free_or_any, run_standalone
    from edgewise_services.runtime.settings import Settings

    # The user's settings describe their own index, so the demo reads none of them.
    http_port = free_or_any(8080) if http_port is None else http_port
    settings = Settings.model_construct(
        data=out / "index", profile="classic", port=free_or_any(50051), http_port=http_port, metrics_port=0
    )
    photos, query, clip = list(Scan([PHOTOS])), str(QUERIES / "cat.jpg"), out / "street.mp4"
    with options.open_index(settings, create=True) as index:
        add_with_progress(index, photos, source="samples")
        hits = index.search(query, limit=5, source="samples")
        print(f"Of {len(photos)} sample photos, these are most like {query}:\n")
        print_hits(hits)
        print(flush=True)
        save_sheet(out / "results.png", index, query, hits)
        if not clip.exists():
            write_street(clip)
        add_with_progress(index, list(Scan([clip])), source="street")
        print(f"\nThese came and went in {clip}. The console's Timeline replays them:\n")
        print_tracks(list(index.tracks(source="street")))
        print(flush=True)
    if serve:
        run_standalone(settings)
