import pytest

from blackboard.model.loopback import is_loopback


@pytest.mark.parametrize(
    "host",
    ["localhost.", "a.localhost", "127.8.0.1", "127.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"],
)
def test_every_spelling_of_this_machine_is_loopback(host):
    assert is_loopback(f"http://{host}:8080/v1")


@pytest.mark.parametrize(
    "host",
    ["localhost.example", "127.0.0.1.example", "localhost@example.com", "192.0.2.1", "[", ""],
)
def test_a_lookalike_is_not_loopback(host):
    assert not is_loopback(f"http://{host}:8080/v1")
