"""Shows a topic on which muted sources have observations."""

from collections.abc import Collection

from blackboard.model.findings import Finding, Topic
from blackboard.model.topics.why import explain


def without_muted(topic: Topic, muted: Collection[str]) -> Topic:
    """Their observations stay, and leave the findings' voices."""
    sources = {each.source for finding in topic.findings for each in finding.observations}
    if not (own := sources.intersection(muted)):
        return topic
    findings = [_without(finding, own) for finding in topic.findings]
    topic = topic.model_copy(update={"findings": findings, "muted": sorted(own)})
    return topic.model_copy(update={"why": explain(topic)}) if topic.why else topic


def hide_muted(topic: Topic) -> Topic:
    """For a prompt, which must not name a muted source as support or quote its notes."""
    if not topic.muted:
        return topic
    findings = []
    for finding in topic.findings:
        heard = [each for each in finding.observations if each.source not in topic.muted]
        findings.append(finding.model_copy(update={"observations": heard}))
    return topic.model_copy(update={"findings": findings})


def _without(finding: Finding, muted: Collection[str]) -> Finding:
    ids = {each.id for each in finding.observations if each.source in muted}
    voices = [
        voice.model_copy(
            update={
                "sources": [source for source in voice.sources if source not in muted],
                "observations": [id for id in voice.observations if id not in ids],
                "echoes": [id for id in voice.echoes if id not in ids],
            }
        )
        for voice in finding.by_voice
    ]
    return finding.model_copy(update={"by_voice": [voice for voice in voices if voice.sources]})
