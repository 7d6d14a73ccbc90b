"""Multipart forms, as `curl -F` and HTML forms send them: one file, and fields that are parameters."""

import sys
from collections import defaultdict, deque
from itertools import chain, islice
from typing import get_origin

from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from edgewise.errors import InvalidInputError
from edgewise_services.web.refusals import invalid_body

_MOST_FIELDS = 1_000
_PIECE_BYTES = 1 << 20


class Body(deque[bytes]):
    """A request's content in pieces, or that of the file in its form."""

    file_name = ""

    def start(self, count: int) -> bytes:
        return bytes(islice(chain.from_iterable(self), count))

    def take(self) -> bytes:
        """All of it, so that it is not held twice."""
        data = b"".join(self)
        self.clear()
        return data


def form_boundary(content_type: str) -> bytes | None:
    """None for anything but a form. A raw body that is merely labelled as one has no boundary."""
    kind, options = parse_options_header(content_type)
    return options.get(b"boundary") if kind.lower() == b"multipart/form-data" else None


def unpack_form(form: Body, boundary: bytes, asked: BaseModel) -> Body:
    """The file in `form`, which is emptied. Its fields are set on `asked`."""
    fields, files = _parts(form, boundary)
    if len(files) > 1:
        raise InvalidInputError(f"the form has {len(files)} files: send each in a request of its own")
    _set_fields(asked, fields)
    body = Body()
    for file in files:
        body.file_name = (file.file_name or b"").decode(errors="replace")
        file.file_object.seek(0)
        body.extend(iter(lambda: file.file_object.read(_PIECE_BYTES), b""))  # noqa: B023
        file.close()
    return body


def _parts(form: Body, boundary: bytes) -> tuple[list[Field], list[File]]:
    fields: list[Field] = []
    files: list[File] = []
    ends: list[None] = []
    try:
        parser = FormParser(
            "multipart/form-data",
            fields.append,
            files.append,
            lambda: ends.append(None),
            boundary,
            config={"MAX_MEMORY_FILE_SIZE": sys.maxsize},
        )
        while form:
            parser.write(form.popleft())
            if len(fields) + len(files) > _MOST_FIELDS:
                raise InvalidInputError(f"a form may have {_MOST_FIELDS:,} fields")
    except FormParserError as error:
        raise InvalidInputError(f"the multipart form is damaged: {error}") from None
    if not ends:
        raise InvalidInputError("the multipart form is cut off or damaged")
    return fields, [file for file in files if file.file_name or file.size]  # less the inputs left empty


def _set_fields(asked: BaseModel, fields: list[Field]) -> None:
    texts = defaultdict(list)
    for field in fields:
        if field.value:
            texts[(field.field_name or b"").decode(errors="replace")].append(field.value)
    model = type(asked)
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    given = {name: getattr(asked, name) for name in asked.model_fields_set}
    given |= {
        name: [*given.get(name, ()), *text] if name in lists else text[-1] for name, text in texts.items()
    }
    try:
        merged = model.model_validate(given)
    except ValidationError as error:
        raise invalid_body(error) from None
    for name in texts:
        setattr(asked, name, getattr(merged, name))
