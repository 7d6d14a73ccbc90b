"""`edgewise serve` with a real RTSP server."""

import urllib.request

import edgewise
from deploy.processes import free_port
from tests.commands import run, serving
from tests.footage import backdrop
from tests.pictures import mosaic_jpeg
from tests.rtsp import PASSWORD, RtspServer
from tests.waiting import wait_until


def test_a_passing_thing_is_found_alerts_and_ages_out_while_another_camera_is_dead(tmp_path, photos):
    face, frames = photos["astronaut"][40:220, 140:320], [backdrop() for _ in range(60)]
    with RtspServer(tmp_path) as cameras, (tmp_path / "log").open("w") as log:
        (settings := tmp_path / "edgewise.toml").write_text(f"""
            retention.door.size = "10MB"
            [[cameras]]
            name = "door"
            url = "{cameras.publish("door", frames)}"
            labels = ["outside"]
            keep_full_size = true
            [[cameras]]
            name = "dead"
            url = "rtsp://viewer:{PASSWORD}@127.0.0.1:{free_port()}/dead"
        """)
        with (
            serving(tmp_path / "data", "--config", settings, stderr=log) as server,
            edgewise.Client(server.addresses["grpc"]) as client,
        ):

            def cameras_by_name():
                return {camera.name: camera for camera in client.status().cameras}

            def states():
                return {name: camera.state for name, camera in cameras_by_name().items()}

            client.add_alert("visitor", face, "object", source="door")
            # The face comes once the empty scene is known, wherever in its loop the stream was joined.
            wait_until(lambda: states().get("door") == "live" and cameras_by_name()["door"].unchanged >= 10)
            for step, frame in enumerate(frames[40:]):  # away for longer than a track waits
                frame[120:300, 25 * step : 25 * step + 180] = face
            hit = next(match.hit for match in client.watch_alerts(0) if match.hit.track)
            assert (hit.source, hit.labels, hit.width) == ("door", ("outside",), 768)
            assert abs(hit.box.y - 120) < 15 and abs(hit.box.width - 180) < 20
            assert len(client.picture(hit.id, "original")) > len(client.picture(hit.id))
            assert wait_until(lambda: client.search(face, "object", min_score=0.6))

            cameras.kill()
            wait_until(lambda: states() == {"dead": "reconnecting", "door": "reconnecting"})
            cameras.start()
            wait_until(lambda: states()["door"] == "live")
            assert hit.id in {track.id for track in client.tracks()}
            client.add([mosaic_jpeg(seed) + bytes(3_000_000) for seed in range(4)], source="door")
            wait_until(lambda: hit.id not in {track.id for track in client.tracks()})

            shown = (
                run("status", "--data", tmp_path / "data").stdout
                + urllib.request.urlopen(server.addresses["metrics"]).read().decode()
            )
    assert 'edgewise_camera_up{camera="dead"} 0' in shown
    assert PASSWORD not in shown + (tmp_path / "log").read_text()
