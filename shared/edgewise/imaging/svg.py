"""SVG drawings. The renderer only ever sees a copy that holds plain shapes, and refers to nothing else."""

import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from edgewise.errors import InvalidInputError, LimitError

MAX_SVG_BYTES = 2_000_000
MAX_ELEMENTS = 5_000
MAX_DEPTH = 32
MAX_RENDER_SECONDS = 5.0
"""Of processor time, so a busy machine refuses no more than an idle one."""

SHAPES = {"path", "line", "polyline", "polygon", "rect", "circle", "ellipse"}
_GROUPS = {"svg", "g", "a", "switch", "symbol", "use"}
# Group opacity makes the renderer allocate a layer, and tiny dashes multiply a path by a million.
_COSTLY_PROPERTIES = re.compile(r"stroke-dasharray|mix-blend-mode|isolation|filter|mask|clip-path")
_GROUP_OPACITY = re.compile(r"(?<![-\w])opacity")
_INVISIBLE = re.compile(r"(?<![-\w])(display\s*:\s*none|opacity\s*:\s*0(\.0*)?)\s*(;|$)")
_RENDERER = """
import signal, sys, resvg_py
side, text = int(sys.argv[1]), sys.stdin.read()
signal.setitimer(signal.ITIMER_PROF, float(sys.argv[2]))
sys.stdout.buffer.write(resvg_py.svg_to_bytes(text, width=side, height=side, dpi=96, skip_system_fonts=True))
"""


def is_svg(data: bytes) -> bool:
    """Whether the file starts as XML does. No raster format that we read starts that way."""
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*<|(\xff\xfe|\xfe\xff)[\s\0]*<", data))


def parse_svg(data: bytes) -> Element:
    """The visible shapes and their groups, with `use` written out. Pictures, text and filters are dropped."""
    if len(data) > MAX_SVG_BYTES:
        raise LimitError(f"the SVG has {len(data):,} bytes, and the limit is {MAX_SVG_BYTES:,}")
    try:
        # This parser loads no external entity, and bounds the growth of internal ones.
        source = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InvalidInputError(f"the SVG is not well-formed XML: {error}") from None
    if _local(source.tag) != "svg":
        raise InvalidInputError("the file is XML, but not SVG")
    root = Element("svg", _attributes(source))
    copier = _Copier(source)
    root.extend([copy for child in source for copy in copier.copies(child, 1)])
    sheet = " ".join(element.text or "" for element in source.iter() if _local(element.tag) == "style")
    ElementTree.SubElement(root, "style").text = _cheap(sheet)
    return root


def render_svg(data: bytes, side: int) -> bytes:
    """The SVG as a PNG that fits `side` x `side`, whatever size it declares."""
    root = parse_svg(data)
    root.set("xmlns", "http://www.w3.org/2000/svg")
    # A small file can take minutes to paint, and only a process can be stopped halfway.
    command = [sys.executable, "-P", "-c", _RENDERER, str(side), str(MAX_RENDER_SECONDS)]
    done = subprocess.run(command, input=ElementTree.tostring(root), capture_output=True)
    if done.returncode == -signal.SIGPROF:
        raise LimitError(f"the SVG takes more than {MAX_RENDER_SECONDS:g} s to draw: simplify it")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("ValueError: ")
        raise InvalidInputError(f"the SVG cannot be drawn: {cause}")
    return done.stdout


class _Copier:
    """Copies elements within the limits, which count whatever `use` and entities expand to."""

    def __init__(self, source: Element) -> None:
        self._by_id = {f"#{element.get('id')}": element for element in source.iter() if element.get("id")}
        self._characters = 0
        self._elements = 0

    def copies(self, element: Element, depth: int, used: bool = False) -> Iterator[Element]:
        tag = _local(element.tag)
        self._elements += 1
        self._characters += sum(map(len, element.attrib.values()))
        if self._elements > MAX_ELEMENTS or depth > MAX_DEPTH or self._characters > MAX_SVG_BYTES:
            raise LimitError(
                f"an SVG may have {MAX_ELEMENTS:,} elements, {MAX_DEPTH} deep, in {MAX_SVG_BYTES:,} bytes"
            )
        style = ";".join(f"{name}:{element.get(name)}" for name in ("display", "opacity"))
        hidden = _INVISIBLE.search(f"{style};{element.get('style')}") or (tag == "symbol" and not used)
        if hidden or tag not in SHAPES | _GROUPS:
            return
        copy = Element(tag if tag in SHAPES else "g", _attributes(element))
        children = list(element) if tag in _GROUPS else []
        if tag in ("use", "svg"):
            shift = f"translate({element.get('x', 0)} {element.get('y', 0)})"
            copy.set("transform", f"{element.get('transform', '')} {shift}")
        if tag == "use":
            links = (link for name, link in element.items() if _local(name) == "href")
            children = [self._by_id[link] for link in links if link in self._by_id][:1]
        copy.extend([inner for child in children for inner in self.copies(child, depth + 1, tag == "use")])
        yield copy


def _attributes(element: Element) -> dict[str, str]:
    plain = ((name, value) for name, value in element.items() if "{" not in name and name != "href")
    return {_cheap(name): _cheap(value) for name, value in plain}


def _cheap(text: str) -> str:
    """Disarm costly properties, and paint in grey what referred to a gradient or a pattern."""
    text = _GROUP_OPACITY.sub("fill-opacity", _COSTLY_PROPERTIES.sub("unused", text))
    return re.sub(r"url\([^()]*\)", "gray", text)


def _local(name: str) -> str:
    return name.rpartition("}")[2]
