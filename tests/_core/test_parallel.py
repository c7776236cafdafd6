import os
import socket
import sys

import pytest
from distributed import LocalCluster

import hgtref
from hgtref._core import parallel
from hgtref._core.parallel import map_in_order, resolve_thread_count
from hgtref.errors import InputError


def test_map_in_order_keeps_order_across_processes():
    results = list(map_in_order(lambda item: (item, os.getpid()), range(20), jobs=2))
    assert [item for item, _ in results] == list(range(20))
    assert os.getpid() not in {process for _, process in results}


def test_map_in_order_on_cluster_gives_same_bootstrap():
    genes = hgtref.simulate(8, 12, 0.5, seed=1).genes
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(
        n_workers=1,
        processes=False,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **options,
    ) as cluster:
        address = cluster.scheduler_address
        assert list(map_in_order(abs, range(0, -9, -1), scheduler=address)) == list(range(9))
        before = cluster.scheduler.n_tasks
        remote = hgtref.infer(genes, bootstrap=6, scheduler=address)
        assert cluster.scheduler.n_tasks > before
    assert remote.newick == hgtref.infer(genes, bootstrap=6).newick


def test_connect_to_scheduler_reports_timeout(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_SECONDS", 0.1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler responds"):
            list(map_in_order(abs, [1], scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}"))


def test_connect_to_scheduler_names_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"):
        list(map_in_order(abs, [1], scheduler="unused"))


def test_resolve_thread_count_rejects_zero():
    assert resolve_thread_count() >= 1
    with pytest.raises(InputError, match="at least 1"):
        resolve_thread_count(0)


def test_connect_to_scheduler_reports_cluster_without_workers(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_SECONDS", 2.0)
    with (
        LocalCluster(
            n_workers=0,
            processes=False,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        pytest.raises(InputError, match="dask worker tcp"),
    ):
        parallel.connect_to_scheduler(cluster.scheduler_address)
