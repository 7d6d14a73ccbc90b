import struct
from datetime import UTC, datetime, timedelta, timezone

import av
import numpy as np
import pytest

from edgewise.sources.kinds import VIDEO, kind_of
from edgewise.sources.recordings import timed_frames
from tests.footage import add_video, backdrop, encode, traffic, with_object, write_video
from tests.hdr import as_hlg, as_pq, sixteen_bit


def recording(path, frames, muxer=None, codec="libx264", start=0, rate=25, **options):
    with av.open(str(path), "w", muxer, options) as container:
        stream = add_video(container, frames, rate, codec)
        for index, rgb in enumerate(frames):
            container.mux(encode(stream, rgb, start * rate + index))
        container.mux(stream.encode())
    return path.read_bytes()


def flat(level, count=10, width=96):
    return [np.full((64, width, 3), level, np.uint8)] * count


def levels(data):
    return [round(frame.rgb().mean() / 50) * 50 for frame in timed_frames(data)]


@pytest.mark.parametrize(
    "middle",
    [
        {},
        {"start": 5000},
        {"mpegts_start_pid": "700"},
        {"mpegts_start_pid": "700", "mpegts_pmt_start_pid": "600", "mpegts_service_id": "7"},
    ],
    ids=["restart", "leap", "stream id", "programme"],
)
def test_joined_transport_streams_play_through(tmp_path, middle):
    path = tmp_path / "a.ts"
    joined = recording(path, flat(50)) + recording(path, flat(100, width=128), **middle)
    joined += recording(path, flat(200))
    assert levels(joined) == [50] * 10 + [100] * 10 + [200] * 10
    frames = list(timed_frames(joined))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 25, abs=0.05)
    assert [index for index, frame in enumerate(frames) if frame.after_break] == [10, 20]


@pytest.mark.parametrize("codec", ["mpeg2video", "libx265"])
def test_joined_transport_streams_may_differ_in_coding(tmp_path, codec):
    parts = (50, "libx264"), (100, codec), (200, "libx264")
    found = levels(b"".join(recording(tmp_path / "a.ts", flat(level, 30), codec=c) for level, c in parts))
    assert found == sorted(found)
    assert min(map(found.count, (50, 100, 200))) >= 28


def test_joined_program_streams_play_through(tmp_path):
    joined = b"".join(recording(tmp_path / "a.vob", traffic(25), codec="mpeg2video") for _ in range(2))
    assert [frame.time for frame in timed_frames(joined)] == pytest.approx(np.arange(50) / 25, abs=0.1)


def test_a_slow_video_keeps_its_pauses(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = add_video(container, flat(0), 1)
        for seconds in (0, 1, 60):
            container.mux(encode(stream, flat(0)[0], seconds))
    assert [frame.time for frame in timed_frames(tmp_path / "a.mp4")] == [0, 1, 60]


@pytest.mark.parametrize(
    ("name", "muxer", "codec", "header"),
    [
        ("a.264", "h264", "libx264", b""),
        ("channel1", "h264", "libx264", b""),
        ("a.bin", "hevc", "libx265", b""),
        ("a.m2v", "mpeg2video", "mpeg2video", b""),
        ("MOV001.MOD", "vob", "mpeg2video", b""),
        ("AVSEQ01.DAT", "mpeg", "mpeg1video", b""),
        ("a.ps", "mpeg", "libx264", b"IMKH".ljust(40, b"\0")),
        ("a.rec", "mpegts", "libx264", b"\xff" * 77),
        ("a.mxf", "mxf", "mpeg2video", b""),
    ],
)
def test_recorders_files_are_found_and_read(tmp_path, name, muxer, codec, header):
    path = tmp_path / name
    path.write_bytes(header + recording(path, traffic(25), muxer, codec))
    assert kind_of(str(path)) == VIDEO
    for data in (path, path.read_bytes()):
        assert [frame.time for frame in timed_frames(data)] == pytest.approx(np.arange(25) / 25, abs=0.05)


@pytest.mark.parametrize(
    ("name", "text"), [("go.mod", "module a\n"), ("a.mts", "G" * 2000), ("a.ps", "%!PS")]
)
def test_other_files_of_the_same_names_are_not_videos(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert kind_of(str(tmp_path / name)) == "other files"


def test_a_dav_file_is_dated_by_its_recorder_s_clock(tmp_path):
    with av.open(str(write_video(tmp_path / "a.h264", traffic(20)))) as container:
        packets = [(bytes(packet), packet.is_keyframe) for packet in container.demux() if packet.size]
    data = b""
    for index, (payload, is_key) in enumerate(packets):
        date = 24 << 26 | 5 << 22 | 17 << 17 | 9 << 12 | 30 << 6 | index // 10
        size, kind = len(payload) + 40, 0xFD if is_key else 0xFC
        data += b"DHAV" + struct.pack("<B3xIIIHBx", kind, index, size, date, index * 100, 8)
        data += bytes([0x80, 0, 40, 22, 0x81, 0, 8, 10]) + payload + b"dhav" + struct.pack("<I", size)
    frames = list(timed_frames(data))
    assert (len(frames), frames[10].time) == (20, pytest.approx(1))
    assert frames[10].captured.isoformat() == "2024-05-17T09:30:01"


def test_an_avchd_file_is_dated_by_the_note_in_its_frames(tmp_path):
    note = (
        bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM\2" + bytes.fromhex("18022013071921184507")
    )
    with av.open(str(tmp_path / "a.mts"), "w") as container:
        stream = add_video(container, flat(50), 10)
        for index, rgb in enumerate(flat(50, 11)):
            (packet,) = encode(stream, rgb, index)
            noted = av.Packet(b"\0\0\0\1\6\5" + bytes([len(note)]) + note + b"\x80" + bytes(packet))
            noted.stream, noted.time_base, noted.pts, noted.dts = stream, packet.time_base, index, index
            container.mux(noted)
    assert list(timed_frames(tmp_path / "a.mts"))[10].captured.isoformat() == "2013-07-21T18:45:08"


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (
            {"com.apple.quicktime.creationdate": "2022-06-15T14:30:00+0200"},
            datetime(2022, 6, 15, 14, 30, tzinfo=timezone(timedelta(hours=2))),
        ),
        ({"date": "1999"}, datetime(2024, 2, 1, 8, tzinfo=UTC)),
        ({"creation_time": "1970-01-01T00:00:05Z"}, None),
    ],
)
def test_the_recording_s_date_goes_before_the_export_s(tmp_path, tags, expected):
    def prepare(stream):
        stream.container.metadata.update({"creation_time": "2024-02-01T08:00:00Z"} | tags)

    path = write_video(tmp_path / "a.mov", flat(9, 1), prepare=prepare, movflags="use_metadata_tags")
    assert next(timed_frames(path)).captured == expected


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "libx264"), ("a.vob", "mpeg2video")])
def test_interlaced_frames_show_one_moment(tmp_path, name, codec):
    early, late = (with_object(backdrop(320, 192), x, 60, 60, (250, 250, 250)) for x in (40, 200))
    woven = early.copy()
    woven[1::2] = late[1::2]

    def prepare(stream):
        stream.codec_context.flags |= av.codec.context.Flags.interlaced_dct
        stream.codec_context.bit_rate = 5_000_000

    rgb = next(
        frame.rgb() for frame in timed_frames(write_video(tmp_path / name, [woven] * 3, 25, codec, prepare))
    )
    assert np.abs(rgb.astype(int) - early).mean() < np.abs(woven.astype(int) - early).mean()
    assert np.abs(np.diff(rgb[70:110].astype(int), axis=0)).max() < 20


@pytest.mark.parametrize(("curve", "transfer"), [(as_pq, 16), (as_hlg, 18)])
def test_hdr_video_looks_like_its_ordinary_version(tmp_path, curve, transfer):
    rgb = with_object(backdrop(320, 192), 40, 60, 60, (220, 40, 40))
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        stream = add_video(container, [rgb], 10)
        context = stream.codec_context
        context.pix_fmt, context.color_trc, context.color_primaries = "yuv420p10le", transfer, 9
        context.colorspace = 9
        frame = av.VideoFrame.from_ndarray(sixteen_bit(curve(rgb)), "rgb48le")
        container.mux(stream.encode(frame.reformat(format="yuv420p10le", dst_colorspace="BT2020")))
        container.mux(stream.encode())
    shown = next(frame.rgb() for frame in timed_frames(tmp_path / "a.mov"))
    assert np.abs(shown.astype(int) - rgb).mean() < 4
    assert np.abs(shown[90, 70].astype(int) - rgb[90, 70]).max() < 12


def test_a_title_in_another_encoding_does_not_spoil_a_video(tmp_path):
    def prepare(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "cafe au lait"

    path = write_video(tmp_path / "a.mkv", flat(9, 1), prepare=prepare)
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert len(list(timed_frames(path))) == 1
