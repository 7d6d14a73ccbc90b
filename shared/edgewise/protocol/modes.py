"""The search modes. The command line reads them before anything heavy is loaded."""

from typing import TYPE_CHECKING, Literal, TypeAlias, cast, get_args

from edgewise.errors import InvalidInputError

if TYPE_CHECKING:
    from edgewise.v1.query_pb2 import Mode, Query

#: In the order of the `Mode` enum.
ModeName: TypeAlias = Literal["photo", "object", "sketch", "text"]
MODES: tuple[ModeName, ...] = get_args(ModeName)


def choose_mode(
    named: str | None, *, is_drawing: bool = False, has_box: bool = False, is_text: bool = False
) -> ModeName:
    """The mode that the caller named, or else the one that the query's form implies."""
    named = named or ("text" if is_text else "sketch" if is_drawing else "object" if has_box else "photo")
    if named not in MODES:
        raise InvalidInputError(f"no mode is called {named!r}: choose {', '.join(MODES[:-1])} or {MODES[-1]}")
    if is_text and (named != "text" or has_box):
        raise InvalidInputError(
            f"text cannot have {'a box' if has_box else f'the {named} mode'}: that needs a picture"
        )
    if named == "text" and not is_text:
        raise InvalidInputError("the text mode takes words, not a picture: give them as `text`")
    return named


def mode_of(query: "Query") -> ModeName:
    if not 0 <= query.mode <= len(MODES):
        raise InvalidInputError(f"there is no mode {query.mode}")
    named = MODES[query.mode - 1] if query.mode else None
    return choose_mode(
        named,
        is_drawing=query.HasField("drawing"),
        has_box=query.HasField("box"),
        is_text=query.HasField("text"),
    )


def on_the_wire(mode: ModeName | None) -> "Mode.ValueType":
    return cast("Mode.ValueType", MODES.index(mode) + 1 if mode else 0)
