import shutil

import pytest

import edgewise


@pytest.fixture
def samples(samples_folder, tmp_path):
    return shutil.copytree(samples_folder, tmp_path / "samples")


@pytest.fixture(scope="session")
def _lasting_index(tmp_path_factory):
    with edgewise.Index(tmp_path_factory.mktemp("lasting"), "classic", workers=1) as index:
        yield index


@pytest.fixture
def emptied(_lasting_index):
    """An index whose worker is warm already, for tests that neither close it nor count on its cursors."""
    _lasting_index.delete(since="1900-01-01")
    for alert in _lasting_index.alerts():
        _lasting_index.remove_alert(alert.name)
    return _lasting_index
