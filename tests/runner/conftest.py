import pytest


@pytest.fixture
def log(tmp_path_factory, monkeypatch):
    """The directory in which the toy study logs each batch that it starts."""
    directory = tmp_path_factory.mktemp("log")
    monkeypatch.setenv("TOY", str(directory))
    return directory
