"""Running the numbered migrations in `versions/`."""

from pathlib import Path

import sqlalchemy as sa

from edgewise.errors import RecipeError

_FOLDER = Path(__file__).parent
_LATEST = max(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def is_current(connection: sa.Connection) -> bool:
    """Told without Alembic, which takes longer to load than a search to run."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return False
    revision: str = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
    if revision > _LATEST:
        raise RecipeError(
            f"the catalogue has the schema {revision}, but this Edgewise knows up to {_LATEST}: upgrade it"
        )
    return revision == _LATEST


def upgrade(connection: sa.Connection) -> None:
    """Within the caller's transaction, so a migration that is killed has not happened."""
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(settings, "head")
