"""`edgewise embeddings`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from edgewise_services.cli import options
from edgewise_services.cli.output import counted, print_json


def embeddings(
    out: Annotated[Path, Argument(metavar="OUT.npz", help="Gets the arrays ids, names and embeddings.")],
    family: Annotated[
        str, Option(metavar="NAME", help="network, text or regions.  [default: the first that it has]")
    ] = "",
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Save a vector for each image, as NumPy arrays."""
    import numpy as np

    if out.suffix != ".npz":  # a slip such as a photo's name must not overwrite that
        raise BadParameter(f"{out} does not end in .npz", param_hint="OUT.npz")
    with options.existing(location) as session:
        images = list(session.images(**filters))
        vectors = session.embeddings(images, family)
    ids, names = (np.array([getattr(image, field) for image in images], str) for field in ("id", "name"))
    np.savez(out, ids=ids, names=names, embeddings=vectors)
    if as_json:
        print_json({"images": len(vectors), "size": vectors.shape[1]})
    else:
        print(f"Saved {counted(len(vectors), 'vector')} of {vectors.shape[1]} numbers.")
