import pytest
import wandb

from tests.wandb_server import StandIn


@pytest.fixture
def new_session():
    """W&B reads the environment once in a session."""
    wandb.teardown()
    yield
    wandb.teardown()


@pytest.fixture
def server(new_session, monkeypatch, tmp_path):
    """The stand-in, with the client logged in to it."""
    stand_in = StandIn()
    monkeypatch.setenv("WANDB_MODE", "online")
    monkeypatch.setenv("WANDB_BASE_URL", stand_in.url)
    monkeypatch.setenv("WANDB_API_KEY", "a" * 40)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    yield stand_in
    wandb.teardown()
    stand_in.stop()


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    """For MLflow, which takes seconds to create one."""
    return f"sqlite:///{tmp_path_factory.mktemp('mlflow') / 'mlflow.db'}"
