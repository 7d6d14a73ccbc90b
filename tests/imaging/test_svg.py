import socket

import cv2
import numpy as np
import pytest

from edgewise.errors import InvalidInputError, LimitError
from edgewise.imaging.decode import decode
from edgewise.imaging.drawings import read_drawing, read_strokes
from edgewise.imaging.svg import _RENDERER, render_svg

CIRCLE = '<circle cx="50" cy="50" r="20"/>'


def svg(body, size='viewBox="0 0 200 200"', prologue=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f'{prologue}<svg {namespaces} {size}><g fill="none" stroke="black">{body}</g></svg>'.encode()


@pytest.mark.parametrize(
    "body",
    [
        '<path d="M10 10 50 20h40v30l-20 20H30V40z m100 100 10 30"/>',
        '<path d="M10 100C40 10 65 10 95 80S150 150 180 80"/>',
        '<path d="M10,80q42.5-70,85,0t85,0T100 190"/>',
        '<path d="M60 60a40 25 30 1 0 50 20A30 30 0 0 1 180 180a5 9 0 00-60-5a30 20 70 1 1-20-20"/>',
        '<polygon points="10,10 90,30 40,90"/><polyline points="100,100 150,110 120,190"/>',
        '<rect x="20" y="30" width="50" height="60"/><line x1="5" y1="190" x2="1e2" y2="150"/>',
        '<ellipse transform="translate(60) rotate(30 20 20) scale(1.5 .8)" cx="30" cy="60" rx="30" ry="9"/>',
        f'<g transform="skewX(20) matrix(1 .2 0 1 5 5) skewY(10)">{CIRCLE}</g>',
        f'<defs><g id="c">{CIRCLE}</g></defs><use xlink:href="#c" x="90"/><use href="#c" y="70"/>',
        f'{CIRCLE}<path d="M0 0 200 200" style="display: none"/><path d="M0 200 200 0" opacity="0"/>',
    ],
)
def test_strokes_lie_where_the_renderer_draws(body):
    rendered = (decode(render_svg(svg(body), 200)).pixels[..., 0] < 200).astype(np.uint8)
    traced = np.zeros_like(rendered)
    cv2.polylines(traced, [stroke.astype(np.int32) for stroke in read_strokes(svg(body))], False, 1)
    assert rendered.any()
    assert cv2.dilate(traced, np.ones((7, 7)))[rendered > 0].all()
    assert cv2.dilate(rendered, np.ones((7, 7)))[traced > 0].all()


@pytest.mark.parametrize(
    "file",
    [
        svg(CIRCLE, 'width="1000000" height="1000000" viewBox="0 0 200 200"'),
        svg(CIRCLE, 'width="50mm" height="50mm"'),
        svg(CIRCLE, ""),
        svg(f'<g stroke="white">{CIRCLE}</g>'),
        svg(f'<g stroke-dasharray="0.0001">{CIRCLE}</g>'),
        svg(f'<rect width="200" height="200" fill="#123" stroke="none"/><g stroke="gold">{CIRCLE}</g>'),
        svg('<style>.a{stroke:red}</style><circle class="a" stroke="none" cx="50" cy="50" r="20"/>'),
        svg(CIRCLE).decode().encode("utf-16"),
    ],
    ids=range(8),
)
def test_a_circle_is_read_however_it_is_dressed(file):
    ink = read_drawing(file)[..., 0] < 128
    radii = np.hypot(*(np.argwhere(ink) - np.array(ink.shape) / 2).T) / len(ink)
    assert max(ink.shape) <= 640
    assert radii.min() > 0.38 and radii.max() < 0.47


@pytest.mark.parametrize("size", ['viewBox="0 0 100 9000"', 'width="9000" height="100"'])
def test_a_long_canvas_is_fitted(size):
    picture = decode(render_svg(svg(CIRCLE, size), 640))
    assert max(picture.width, picture.height) <= 640


def test_nothing_outside_the_file_is_read(tmp_path):
    picture = tmp_path / "private.png"
    cv2.imwrite(str(picture), np.zeros((8, 8, 3), np.uint8))
    with socket.create_server(("127.0.0.1", 0)) as server:
        for link in (picture, picture.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/a.png"):
            body = (
                f'<image href="{link}" width="200" height="200"/><use xlink:href="{link}#a"/>'
                f'<filter id="f"><feImage href="{link}"/></filter><style>@import url({link});</style>'
                f'<g filter="url(#f)">{CIRCLE}</g>'
            )
            file = svg(body, prologue=f'<!DOCTYPE svg SYSTEM "{link}">')
            assert np.array_equal(read_drawing(file), read_drawing(svg(CIRCLE)))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_an_external_entity_is_refused(tmp_path):
    (tmp_path / "shape.xml").write_text(CIRCLE)
    prologue = f'<!DOCTYPE svg [<!ENTITY shape SYSTEM "{tmp_path / "shape.xml"}">]>'
    with pytest.raises(InvalidInputError, match="undefined entity"):
        read_drawing(svg("&shape;", prologue=prologue))


@pytest.mark.parametrize(
    "body",
    [
        CIRCLE * 5001,
        "<g>" * 40 + "</g>" * 40,
        '<g id="loop"><use href="#loop"/></g>',
        "".join(f'<g id="n{n}">' + f'<use href="#n{n - 1}"/>' * 9 + "</g>" for n in range(9)),
        f'<path id="p" d="M0 0{" 1 1" * 10_000}"/>' + '<use href="#p"/>' * 100,
        " " * 2_000_001,
    ],
    ids=range(6),
)
def test_limits_count_what_a_file_expands_to(body):
    with pytest.raises(LimitError):
        read_drawing(svg(body))


@pytest.mark.parametrize(
    ("file", "cause"),
    [(b"<svg><path", "well-formed"), (b"<html/>", "not SVG"), (svg(CIRCLE, 'width="0"'), "cannot be drawn")],
)
def test_a_broken_file_names_its_cause(file, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_drawing(file)


def test_painting_has_a_deadline(monkeypatch):
    monkeypatch.setattr("edgewise.imaging.svg.MAX_RENDER_SECONDS", 0.2)
    with pytest.raises(LimitError, match="to draw"):
        read_drawing(svg('<circle cx="100" cy="100" r="99" fill="red" opacity=".5"/>' * 4900))


def test_waiting_for_a_processor_does_not_count(monkeypatch):
    stalled = _RENDERER.replace("sys.stdout", "__import__('time').sleep(0.6); sys.stdout")
    monkeypatch.setattr("edgewise.imaging.svg._RENDERER", stalled)
    monkeypatch.setattr("edgewise.imaging.svg.MAX_RENDER_SECONDS", 0.5)
    assert read_drawing(svg(CIRCLE)).min() == 0


def test_real_sketches(data):
    for path in sorted((data / "svg").rglob("*.svg"))[::5]:
        file = path.read_bytes()
        assert len(read_strokes(file)) == file.count(b"<path")
        assert 0.002 < (read_drawing(file) < 128).mean() < 0.2
