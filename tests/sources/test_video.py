import os
import socket
from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pytest

from edgewise.errors import InvalidInputError
from edgewise.imaging.working import decode_working
from edgewise.sources.video import sample_video
from tests.footage import backdrop, traffic, with_clock, with_object, write_video


def whole_frames(path):
    return [shot for shot in sample_video(path) if not shot.track]


def distance(jpeg, rgb):
    return np.abs(decode_working(jpeg).astype(int) - rgb).mean()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv", "a.mov"])
def test_frames_come_with_their_time_in_the_clip(tmp_path, name):
    frames, codec = traffic(20), "mpeg4" if name == "a.avi" else "libx264"
    sampled = whole_frames(write_video(tmp_path / name, frames, codec=codec))
    assert [frame.time for frame in sampled] == [0, 0.5, 1, 1.5]
    assert [np.argmin([distance(frame.jpeg, rgb) for rgb in frames]) for frame in sampled] == [0, 5, 10, 15]


def test_takes_bytes_and_any_name(tmp_path):
    path = write_video(tmp_path / "a.mp4", traffic()).rename(tmp_path / os.fsdecode(b"http:\xff%d.MP4"))
    assert list(sample_video(path, rate=5)) == list(sample_video(path.read_bytes(), rate=5)) != []


def test_only_the_event_in_a_quiet_clip_is_kept(tmp_path):
    frames = [with_clock(backdrop(), index / 4) for index in range(80)]
    frames[60:64] = [with_object(frames[60], 300 + 20 * index, 200, 12) for index in range(4)]
    times = [frame.time for frame in whole_frames(write_video(tmp_path / "a.mp4", frames, rate=4))]
    assert [time for time in times if time > 4] == [15, 15.5, 16]


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_phone_videos_come_upright(tmp_path, degrees, mirrored):
    frames = traffic(1)
    path = write_video(
        tmp_path / "a.mp4", frames, prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    (frame,) = sample_video(path)
    upright = np.rot90(frames[0], degrees // 90)[:, :: -1 if mirrored else 1]
    assert (frame.height, frame.width) == upright.shape[:2]
    assert distance(frame.jpeg, upright) < 4


def test_wide_pixels_become_square_and_the_date_is_read(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.container.metadata["creation_time"] = "2024-05-06T07:08:09Z"

    frame = whole_frames(write_video(tmp_path / "a.mp4", traffic(), prepare=prepare))[2]
    assert (frame.width, frame.height, frame.captured) == (
        480,
        180,
        datetime(2024, 5, 6, 7, 8, 10, tzinfo=UTC),
    )


def test_a_cut_off_video_gives_what_it_holds_and_then_says_so(tmp_path):
    data = write_video(tmp_path / "a.mp4", traffic(40), movflags="faststart").read_bytes()
    frames = sample_video(data[: len(data) * 2 // 3])
    assert next(frames).time == 0
    with pytest.raises(InvalidInputError, match="cut off"):
        list(frames)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"plain words " * 99, "not a video")])
def test_other_files_are_refused(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        list(sample_video(content))


@pytest.mark.parametrize("name", ["claim.mp4", "claim.m3u8"])
@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{folder}/real.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nhttp://127.0.0.1:{port}/real.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_open_nothing(tmp_path, monkeypatch, name, script):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.ts", traffic(3))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (tmp_path / name).write_text(script.format(folder=tmp_path, port=listener.getsockname()[1]))
        with pytest.raises(InvalidInputError, match="not a video"):
            next(sample_video(tmp_path / name))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_real_road_keeps_its_cars_and_drops_its_empty_stretches(data):
    seconds = {int(frame.time) for frame in whole_frames(data / "videos/car-detection.mp4")}
    assert seconds >= {5, 6, 7, 15, 16, 17, 26, 27}
    assert not seconds & {2, 3, 10, 11, 12, 22, 23}
