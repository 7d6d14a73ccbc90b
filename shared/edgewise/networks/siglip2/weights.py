"""Reading one tower out of the published file."""

from pathlib import Path

from safetensors import safe_open

from edgewise.vision.arrays import Array

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


def tower_weights(file: Path, prefix: str) -> dict[str, Array]:
    """The arrays whose names start with `prefix`, without the table of tokens, which is half of the file."""
    with safe_open(file, "np") as weights:
        names = [name for name in weights.keys() if name.startswith(prefix) and name != TOKEN_TABLE]  # noqa: SIM118
        return {name.removeprefix(prefix): weights.get_tensor(name) for name in names}
