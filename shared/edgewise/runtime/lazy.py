"""Public names that load on first use, so that `import edgewise` and `edgewise --help` are instant."""

import sys
from importlib import import_module
from typing import Any


def lazy_names(package: str, names_by_module: dict[str, list[str]]) -> None:
    homes = {name: module for module, names in names_by_module.items() for name in names}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name]}")
        return module if name == homes[name] else getattr(module, name)

    namespace = vars(sys.modules[package])
    namespace.update(__getattr__=load, __dir__=lambda: sorted({*namespace, *homes}))
