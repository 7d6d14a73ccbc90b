"""The one place where a network runs."""

import os
from collections.abc import Sequence
from pathlib import Path

from edgewise.errors import RecipeError
from edgewise.vision.arrays import Array

#: Worker processes inherit it, so that one setting holds wherever a network runs.
PROVIDERS_VARIABLE = "EDGEWISE_PROVIDERS"
_CPU = "CPUExecutionProvider"


class Runner:
    """An ONNX graph in onnxruntime. Threads may share it.

    Each node runs on the first of `providers` that has it, and else on the CPU.
    """

    def __init__(self, graph: Path, providers: Sequence[str] | None = None, threads: int = 1) -> None:
        import onnxruntime  # the classic profile never loads it

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, checked_providers(providers))

    def __call__(self, **inputs: Array) -> list[Array]:
        return list(self._session.run(None, inputs))


def checked_providers(providers: Sequence[str] | None = None) -> list[str]:
    """`providers`, or those of the setting. onnxruntime itself would pass over one that it lacks."""
    import onnxruntime

    if providers is None:
        providers = os.environ.get(PROVIDERS_VARIABLE, "").replace(",", " ").split()
    available = onnxruntime.get_available_providers()
    for provider in providers:
        if provider not in available:
            raise RecipeError(
                f"this onnxruntime has no provider {provider!r}: "
                f"install a build that has it, or set `providers` to one of {', '.join(available)}"
            )
    return list(dict.fromkeys([*providers, _CPU]))
