"""Work on a Dask cluster. Every server listens on loopback only."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from distributed.utils import LoopRunner

import linreg
from linreg.reading import scan
from linreg.rows import cluster
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec
from parts.catalogue import DATA

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
MANUAL = Path(__file__).parents[2] / "docs" / "big-data.md"


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, **LOCAL) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def folder(shops, tmp_path):
    folder = tmp_path / "shops"
    folder.mkdir()
    for number in range(4):
        shops[60 * number :][:60].to_csv(folder / f"{number}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def documented():
    """The manual's scheduler and worker, moved to a free port: its address, and both processes."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    lines = re.findall(r"^dask .*", MANUAL.read_text(encoding="utf-8"), re.MULTILINE)
    # A command that could listen more widely is not even started.
    assert all("--host 127.0.0.1 " in line for line in lines)
    assert all("--dashboard-address 127.0.0.1:0" in line for line in lines)
    scheduler, worker = (shlex.split(line.replace("8786", port)) for line in lines)
    with ExitStack() as stack:
        processes = []
        for command in ([*scheduler, "--port", port], worker):
            processes.append(
                psutil.Popen([sys.executable, "-m", *command], stderr=subprocess.DEVNULL)
            )
            stack.callback(end, processes[-1])
        address = f"tcp://127.0.0.1:{port}"
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield address, processes


def family(process):
    return [process, *process.children(recursive=True)] if process.poll() is None else []


def end(process):
    for member in family(process):
        member.kill()
    process.wait()


@pytest.mark.parametrize("method", ["normal", "batch", "sgd"])
def test_the_cluster_gives_the_local_answer(folder, client, command, method):
    arguments = ["fit", folder, "--method", method, "--degree", 2, "--json"]
    local = json.loads(command(*arguments).stdout)
    remote = json.loads(command(*arguments, "--scheduler", client.scheduler.address).stdout)
    for key in ("intercept", "coefficients", "std_errors", "cost"):
        assert remote[key] == pytest.approx(local[key], rel=1e-9 if method != "sgd" else 1e-7)
    assert ("sequential" in remote["notes"][-1]) == (method == "sgd")


@pytest.mark.parametrize("only", [None, {"zone": ["north", "south"]}])
def test_given_an_address_every_partition_is_computed_on_the_workers(shops, client, only):
    tester = os.getpid()

    def elsewhere(partition):
        assert os.getpid() != tester
        return partition

    frame = dd.from_pandas(shops, npartitions=3)
    frame = frame.map_partitions(elsewhere, meta=frame.head(0))
    remote = linreg.check(frame, only=only, scheduler=client.scheduler.address).to_dict()
    local = linreg.check(shops[shops["zone"] != "east"] if only else shops).to_dict()
    assert remote["verdict"] == local["verdict"]
    assert remote["statistics"] == pytest.approx(local["statistics"], rel=1e-9)
    assert remote["held_out"]["error"] == pytest.approx(local["held_out"]["error"], rel=1e-9)


def test_a_connection_dropped_while_dask_holds_its_lock_is_closed_afterwards(client):
    connection = cluster.Cluster(client.scheduler.address)
    own, deadline = connection._client, time.monotonic() + 30
    with LoopRunner._lock:
        del connection
    while own.status != "closed" and time.monotonic() < deadline:
        time.sleep(0.05)
    assert own.status == "closed"


def test_a_worker_killed_midway_changes_nothing(shops, folder, client, tmp_path):
    marker, tester = tmp_path / "killed", os.getpid()

    def fatal(function, part):
        """The first worker to reach the middle of the table dies there."""
        if part().index[0] > 100 and os.getpid() != tester and not marker.exists():
            marker.touch()
            os._exit(1)
        return function(part)

    def executor(function, parts):
        return cluster.Cluster(client).map(partial(fatal, function), parts)

    problem = solve(prepare(scan(folder), Spec(features=("size", "age")), executor=executor))
    assert marker.exists()
    np.testing.assert_allclose(
        problem.coefficients, linreg.fit(shops, features=["size", "age"]).parameters, rtol=1e-10
    )


def test_the_documented_commands_listen_on_loopback_only(documented):
    for process in documented[1]:
        sockets = [each for member in family(process) for each in member.net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_last_worker_dying_ends_the_fit(documented, shops, monkeypatch):
    monkeypatch.setattr(cluster, "RESTART_SECONDS", 1)
    address, (_, worker) = documented
    tester, nanny = os.getpid(), worker.pid

    def fatal(partition):
        """The worker dies at work, and so does the nanny that would restart it."""
        if os.getpid() != tester:
            psutil.Process(nanny).kill()
            os._exit(1)
        return partition

    frame = dd.from_pandas(shops, npartitions=2)
    with pytest.raises(linreg.InputError, match="the last one has died"):
        linreg.fit(frame.map_partitions(fatal, meta=frame.head(0)), scheduler=address)


def test_an_unreachable_scheduler_gets_a_clear_error(command, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = command(
            "fit", DATA / "cities.csv", "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        )
    assert result.exit_code == 2
    assert "Cannot reach a Dask scheduler" in result.stderr
