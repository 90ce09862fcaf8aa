import ssl

import httpx
import trustme

from tests.integrations.needs import needs

needs("mcp.server.context")


def test_mcp_tools_work_on_a_gateway_with_a_certificate_of_its_own(tmp_path, start_daemon):
    authority, pem, trust = trustme.CA(), tmp_path / "gateway.pem", ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(trust)
    daemon = start_daemon("--tls-cert", pem)
    call = {"name": "observe", "arguments": {"subject": "s", "attribute": "a", "value": 1}}
    answer = httpx.post(
        f"{daemon.url}/mcp/ops",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={
            "Authorization": f"Bearer {daemon.token}",
            "Accept": "application/json, text/event-stream",
        },
        verify=trust,
        timeout=60,
    )
    assert "obs-1" in answer.text, answer.text
    assert daemon.stop() == 0
    assert "Traceback" not in daemon.log.read_text()
