import pytest

from edgewise_services.web import serve_console
from tests.web.clients import KEYS, WRITE_KEY, on_free_ports
from tests.web.flows import run_main_flows


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_main_flows_pass_in_firefox(index, tmp_path):
    with serve_console(index.api, on_free_ports(**KEYS)) as url:
        run_main_flows(url, WRITE_KEY, tmp_path)
