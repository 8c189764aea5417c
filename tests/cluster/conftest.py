import dask.config
import pytest
from distributed import Client, LocalCluster

# Dask's monitoring would take more time than the tests' own work.
QUIET = {
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.worker.profile.enabled": False,
    # By default, each attempt to reach a killed Dask worker goes on for 30 seconds.
    "distributed.comm.timeouts.connect": "6s",
    # By default, a killed Dask worker that is not back in 15 seconds is given up for good.
    "distributed.deploy.lost-worker-timeout": "10m",
}


@pytest.fixture(autouse=True)
def _no_address_from_outside(tmp_path, monkeypatch):
    """Whatever scheduler this machine is set up for, the tests never reach it."""
    monkeypatch.chdir(tmp_path)
    with dask.config.set({"scheduler-address": None}):
        yield


@pytest.fixture(scope="module")
def client():
    """A client of a real cluster: two processes, which are started again when they die."""
    with (
        dask.config.set(QUIET),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
