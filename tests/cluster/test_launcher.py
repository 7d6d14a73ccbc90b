"""`make cluster`, and the processes that it starts."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import edgewise
from deploy import broker
from deploy.processes import LaunchError, free_port
from tests.cluster.tools import environment, require_java
from tests.pictures import mosaic_jpeg
from tests.waiting import eventually

ROOT = Path(__file__).parents[2]


def have_ended(processes):
    try:
        return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)
    except psutil.NoSuchProcess:
        return False


@pytest.mark.timeout(900)
def test_it_brings_everything_up_and_ctrl_c_ends_it_all(tmp_path):
    require_java()
    command = [sys.executable, "-m", "deploy.cluster", "--any-ports", "--folder", tmp_path]
    with psutil.Popen(command, cwd=ROOT, env=environment(), stdout=subprocess.PIPE, text=True) as launcher:
        try:
            addresses = dict(launcher.stdout.readline().split()[:2] for _ in range(8))
            with edgewise.Client(addresses["gateway"]) as client:
                assert client.add([mosaic_jpeg(0)])[0].ok
            children = launcher.children(recursive=True)
            launcher.send_signal(signal.SIGINT)
            assert launcher.wait() == 0
        finally:
            if launcher.is_running():
                launcher.kill()
    assert have_ended(children)


def test_a_killed_launcher_leaves_no_process_behind(tmp_path):
    code = (
        "import pathlib, sys; from deploy.processes import Process; "
        "child = Process(['sleep', '600'], pathlib.Path(sys.argv[1])); child.start(); "
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", code, tmp_path / "log"], cwd=ROOT, **pipes) as launcher:
        launcher.stdout.readline()
        children = launcher.children()
        launcher.kill()
    assert len(children) == 2
    eventually(lambda: have_ended(children))


def test_a_free_port_is_given_to_no_other_process():
    port, code = free_port(), "import sys, deploy.processes as p; print(p.free_port(int(sys.argv[1])))"
    assert int(subprocess.check_output([sys.executable, "-c", code, str(port)], cwd=ROOT)) != port


def test_without_java_it_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LaunchError, match="needs Java 17"):
        broker.Broker(tmp_path)
