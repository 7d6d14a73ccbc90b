"""What every route works with."""

import threading
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from edgewise.protocol.access import Access
from edgewise.protocol.api import Api
from edgewise_services.web.bulkheads import Bulkheads


@dataclass(frozen=True)
class Context:
    api: Api
    access: Access
    stopping: threading.Event
    bulkheads: Bulkheads = field(default_factory=Bulkheads)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Served = Annotated[Context, Depends(_context)]
