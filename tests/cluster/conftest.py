import dask.config
import pytest
from distributed import Client, LocalCluster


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
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
