"""`python -m edgewise.networks [--profile deep] [FOLDER...]` fills the cache ahead of time."""

import argparse
import sys
from pathlib import Path

from edgewise.errors import EdgewiseError
from edgewise.networks import fetch_network, fetch_towers

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m edgewise.networks", description="Fill the cache of networks.")
    parser.add_argument("folders", nargs="*", type=Path, help="folders of models, in place of the hub")
    parser.add_argument("--profile", choices=["deep", "full"], default="full")
    arguments = parser.parse_args()
    folders = tuple(arguments.folders)
    try:
        print(fetch_network(folders=folders))
        if arguments.profile == "full":
            print(*fetch_towers(folders), sep="\n")
    except EdgewiseError as error:
        sys.exit(str(error))
