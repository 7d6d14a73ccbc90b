"""The filter tree in SQL, as conditions on `parts`."""

from typing import Any

import sqlalchemy as sa

from edgewise.protocol.filters import All, AnyOf, Between, Condition, Not, Range, term
from edgewise.store.catalogue.tables import items, magnitudes, parts, terms


def in_sql(condition: Condition) -> sa.ColumnElement[Any]:
    """A field is a column of `parts` if there is one of that name, and otherwise one of its item's."""
    match condition:
        case AnyOf(field, values) if field in parts.c:
            return parts.c[field].in_(values)
        case AnyOf("name", values):
            named = items.c.name_term.in_([term("name", value) for value in values])
            return parts.c.item.in_(sa.select(items.c.number).where(named).correlate(None))
        case AnyOf(field, values):
            wanted = terms.c.term.in_([term(field, value) for value in values])
            return parts.c.item.in_(sa.select(terms.c.item).where(wanted))
        case Range(field, start, stop):
            return sa.and_(
                sa.true() if start is None else parts.c[field] >= start,
                sa.true() if stop is None else parts.c[field] < stop,
            )
        case Between(scale, low, high):
            value = magnitudes.c.value
            within = sa.true() if low is None else value >= low, sa.true() if high is None else value <= high
            return parts.c.item.in_(sa.select(magnitudes.c.item).where(magnitudes.c.scale == scale, *within))
        case Not(inner):
            return ~in_sql(inner)
        case All(conditions):
            return sa.and_(sa.true(), *map(in_sql, conditions))
