"""Telling pictures and videos from the other files in a folder."""

import re
from collections.abc import Callable
from pathlib import Path

from edgewise.imaging.formats import picture_format

PICTURE, VIDEO, RAW, SIDECAR = "pictures", "videos", "RAW files", "sidecars"
UNREADABLE, OTHER = "unreadable files", "other files"

_SUFFIXES = {
    PICTURE: "apng avif avifs bmp exr gif heic heif hif ico j2c j2k jfif jp2 jpe jpeg jpf jpg jpx jxl jxr mpo"
    " pbm pgm png pnm ppm psd qoi tga tif tiff wdp webp",
    VIDEO: "264 265 3g2 3gp 3gpp asf avc avi dav divx dv f4v flv h264 h265 hevc ifv ivf m1v m2p m2t m2ts"
    " m2v m4v mjpeg mjpg mkv mov mp4 mpe mpeg mpg mpv mxf mxg ogv qt rm rmvb tod vob vro webm wmv wtv y4m",
    SIDECAR: "aae db dop ini json lrv on1 pp3 srt thm xml xmp",
    RAW: "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw"
    " x3f",
    "pictures in other formats": "ai eps gpr psb svg xcf",
    "unfinished downloads": "crdownload download filepart opdownload part partial tmp",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# For names that say nothing, or that other files have too: .ts, .mts, .mod, .dat, .ps, .bin.
_VIDEO_START = re.compile(
    rb"""....ftyp(iso|mp4|avc1|qt|M4V|3g|XAVC|MSNV|dash) | ....(moov|mdat|wide)
    | RIFF....(AVI\ |CDXA) | \x1a\x45\xdf\xa3 | FLV\x01 | \x30\x26\xb2\x75\x8e\x66 | \x06\x0e\x2b\x34\x02\x05
    | .{0,203}?((G.{187}){4} | (G.{191}){4} | (G.{203}){4})G  # a transport stream
    | \0{2,64}\x01[\xba\xb3]                    # an MPEG program stream, or its bare video
    | \0\0\0?\x01([\x27\x47\x67][\x42\x4d\x58\x64\x6e\x7a\xf4] | \x09.\0\0 | [\x40\x46]\x01)  # H.264, H.265
    | \x1f\x07\0[\x3f\xbf]                      # DV
    | DHAV | DAHUA | IMKH | HXV[ST]             # recorders' own""",
    re.DOTALL | re.VERBOSE,
)
_DEVELOPED_SUFFIXES = "jpg", "jpeg", "heic", "heif", "hif"
SNIFFED_BYTES = 1024  # five packets of a transport stream, which has no header and may start anywhere


def kind_of(path: str) -> str:
    """`PICTURE`, `VIDEO`, or what else the file is: by its suffix if that is known, or else by its start."""
    if kind := kind_by_name(path):
        return kind
    try:
        with Path(path).open("rb", buffering=0) as file:
            return kind_by_start(file.read(SNIFFED_BYTES))
    except OSError:
        return UNREADABLE


def kind_by_name(name: str) -> str | None:
    _, dot, suffix = name.rpartition(".")
    return _KINDS.get(suffix.lower()) if dot else None


def kind_by_start(head: bytes) -> str:
    """`PICTURE`, `VIDEO` or `OTHER`, from a file's first `SNIFFED_BYTES`."""
    if picture_format(head):
        return PICTURE
    # A text may have a G in all the right places, but it has no zeros.
    return VIDEO if b"\0" in head and _VIDEO_START.match(head) else OTHER


def has_jpeg_beside(raw_name: str, exists: Callable[[str], bool]) -> bool:
    """Whether the camera also saved this RAW file's picture as a JPEG or a HEIC, which then stands for it."""
    stem = raw_name.rpartition(".")[0]
    return any(
        exists(f"{stem}.{case(suffix)}") for suffix in _DEVELOPED_SUFFIXES for case in (str.upper, str)
    )


def is_video(name: str, data: bytes) -> bool:
    """For an upload, whose name may be missing or made up."""
    return VIDEO in (kind_by_name(name), kind_by_start(data[:SNIFFED_BYTES]))
