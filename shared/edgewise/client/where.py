"""The `where` of a filter, as a mapping or as typed text, to the API's conditions and back."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from edgewise.client.metadata import make_key, make_value, typed
from edgewise.errors import InvalidInputError
from edgewise.protocol.metadata import plain_value
from edgewise.v1.image_pb2 import Condition, Value

#: Tests by key, such as {"price": {"lt": 100}}; that as JSON; "price<100"; or several, which must all hold.
Where: TypeAlias = Mapping[str, Any] | str | Iterable[Mapping[str, Any] | str]

_BOUNDS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_EXPRESSION = re.compile(r"(.+?)(==?|!=|<=?|>=?)(.+)", re.DOTALL)


def make_conditions(where: Where | None) -> list[Condition]:
    if where is None:
        return []
    clauses = where if isinstance(where, Iterable) and not isinstance(where, Mapping | str) else [where]
    return [
        condition
        for clause in clauses
        for key, test in _as_mapping(clause).items()
        for condition in _conditions(make_key(key), test)
    ]


def as_where(condition: Condition) -> dict[str, Any]:
    test: dict[str, Any] = {
        name: plain_value(getattr(condition, name))
        for name in _BOUNDS.values()
        if condition.HasField(name)  # type: ignore[arg-type]
    }
    if condition.HasField("any_of"):
        test["in"] = list(map(plain_value, condition.any_of.values))
    if condition.HasField("exists"):
        test["exists"] = condition.exists
    return {condition.key: {"not": test} if condition.negated else test}


def _as_mapping(clause: object) -> Mapping[str, Any]:
    if isinstance(clause, str) and clause.lstrip().startswith("{"):
        try:
            clause = json.loads(clause)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"where is not valid JSON: {error}") from None
    if isinstance(clause, Mapping):
        return clause
    if not (isinstance(clause, str) and (parts := _EXPRESSION.fullmatch(clause.strip()))):
        raise InvalidInputError(f"{clause!r:.50} is not a condition such as price<100 or sku=A1|B2")
    key, operator, text = map(str.strip, parts.groups())
    if operator in _BOUNDS:
        return {key: {_BOUNDS[operator]: typed(text)}}
    values = list(_meanings(text))
    return {key: {"not": values} if operator == "!=" else values}


def _meanings(text: str) -> Iterator[object]:
    """Typed text does not say whether 70 is a number, so both count."""
    for choice in map(str.strip, [text] if re.fullmatch('"[^"]*"', text) else text.split("|")):
        yield (value := typed(choice))
        if not isinstance(value, str):
            yield choice


def _conditions(key: str, test: Any, negated: bool = False) -> Iterator[Condition]:
    if not isinstance(test, Mapping):
        test = {"in": test}
    if not test:
        raise InvalidInputError(f"the condition on {key!r} is empty")
    if "eq" in test and "in" in test:
        raise InvalidInputError(f"the condition on {key!r} has both eq and in")
    condition = Condition(key=key, negated=negated)
    for operator, operand in test.items():
        if operator == "not" and not negated:
            yield from _conditions(key, operand, negated=True)
        elif operator in ("eq", "in"):
            is_many = isinstance(operand, Iterable) and not isinstance(operand, str | bytes | Mapping)
            condition.any_of.SetInParent()
            condition.any_of.values.extend(
                _operand(key, each) for each in (operand if is_many else [operand])
            )
        elif operator in _BOUNDS.values():
            getattr(condition, operator).CopyFrom(_operand(key, operand))
        elif operator == "exists" and isinstance(operand, bool):
            condition.exists = operand
        else:
            raise InvalidInputError(
                f"the condition on {key!r} cannot have {operator!r:.50}: {operand!r:.50}. "
                "It takes eq, in, gt, gte, lt, lte, exists (true or false), and not around any of those"
            )
    if test.keys() != {"not"}:
        yield condition


def _operand(key: str, value: Any) -> Value:
    if value is None:  # surely a slip, which must not choose every item that lacks the key
        raise InvalidInputError(
            f'{key!r} is compared with nothing: {{"exists": false}} finds those without it'
        )
    return make_value(key, value)
