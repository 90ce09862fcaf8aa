import pytest

from tests.model_endpoint import model_endpoint


@pytest.fixture
def endpoint(system_proxy, monkeypatch):
    """The environment names a proxy, which a request to loopback must not use."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with model_endpoint() as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
        yield endpoint
    assert system_proxy.requests == []
