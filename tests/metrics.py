"""Reading a daemon's metrics and its readiness."""

import httpx
from prometheus_client.parser import text_string_to_metric_families


def scrape(daemon, token=None):
    """Returns samples, keyed by unprefixed name, or by (name, *label values) in label order."""
    headers = {"Authorization": f"Bearer {token or daemon.token}"}
    reply = httpx.get(f"{daemon.url}/metrics", headers=headers, timeout=60, trust_env=False)
    samples = {}
    for family in text_string_to_metric_families(reply.raise_for_status().text):
        for name, labels, value, *_ in family.samples:
            key = (name.removeprefix("blackboard_"), *(labels[label] for label in sorted(labels)))
            samples[key if labels else key[0]] = value
    return samples


def readiness(daemon):
    """Returns the status and the text of `/readyz`."""
    reply = httpx.get(f"{daemon.url}/readyz", timeout=60, trust_env=False)
    return reply.status_code, reply.text
