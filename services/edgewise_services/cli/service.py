"""`edgewise service`: one service of a cluster."""

from importlib import import_module
from typing import Annotated, Literal

from typer import Argument

from edgewise_services.cli import options

Name = Literal["gateway", "edge", "grouping", "segmentation", "descriptor", "search"]
_IN_PACKAGES = {"gateway": "gateway.service", "search": "search.service"}


def service(
    name: Annotated[Name, Argument(help="Which one.")],
    *,
    endpoints: options.Endpoints,
    pipeline: options.Pipeline,
    data: options.Data = None,
    config: options.Config = None,
) -> None:
    """Run one service of a cluster on Kafka, until SIGTERM or Ctrl-C."""
    from edgewise_services.runtime.service import begin

    settings = options.load_settings(config, data=data, **endpoints, **pipeline)
    begin(settings)
    import_module(f"edgewise_services.{_IN_PACKAGES.get(name, name)}").run(settings)
