"""Writes `Topic.why`: the result first, then the evidence, then what is missing."""

import json
import math
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from blackboard.model.findings import Finding, Policy, Premise, Ruling, Topic, Wait
from blackboard.model.values import value_key

_SHARED_REASONS = {
    "cites": "echoes",
    "restates": "echoes",
    "origin": "reports with one origin",
    "group": "replicas in one group",
    "copying": "sources that copy each other",
}


def explain(topic: Topic) -> str:
    parts = (_state, _premises, _matched, _abstained, _needs_rule, _checks)
    return " ".join(filter(None, (part(topic) for part in parts)))


def rule_advice(attribute: str) -> str:
    """What to do about values that look like wordings of one answer."""
    return (
        "Give the question (question=), or set the policy's match to text, number, date, boolean "
        f"or answer: blackboard policy set {shlex.quote(_shorten(attribute, 200))} --match answer"
        ' --question "…"'
    )


def audit_advice(attribute: str, audits: int, needed: int) -> str:
    """What a policy's `precision` still needs."""
    state = f"{_count(audits, 'audit')} so far, which {'does' if audits == 1 else 'do'} not show it"
    return (
        f"{state if audits else 'No audits so far'}; the next test takes {needed:,} more: "
        f"blackboard audit {shlex.quote(_shorten(attribute, 200))} --count {min(needed, 1000)}"
    )


def _checks(topic: Topic) -> str:
    parts, policy = [], topic.policy
    if topic.muted:
        parts.append(f"Muted, and so not counted: {_names(topic.muted, len(topic.muted))}.")
    if topic.label is not None:
        parts.append(f"{topic.label.by} labelled it {_value(topic.label.value)}.")
    if policy.precision is not None and not policy.awaits_audits:
        parts.append(
            f"Audits certify a precision of {_exact_percent(policy.precision)} from "
            f"{_percent(policy.threshold)} confidence up."
        )
    return " ".join(parts)


def _needs_rule(topic: Topic) -> str:
    if not topic.needs_rule:
        return ""
    return (
        "The values all differ but look alike, so they change no source's reliability. "
        f"{rule_advice(topic.attribute)}."
    )


def _matched(topic: Topic) -> str:
    if not (matched := [finding for finding in topic.findings if finding.matched]):
        return ""
    first, rule = matched[0], topic.policy.rule_for(has_question=topic.question is not None)
    name = f'The rule "{rule}"' if isinstance(rule, str) else "The rule for the fields"
    wordings = {value_key(each.value): each.value for each in first.observations}
    wordings.pop(value_key(first.value), None)
    others = _names([_value(value) for value in list(wordings.values())[:3]], len(wordings))
    text = f"{name} joined {others if wordings else 'other wordings'} with {_value(first.value)}"
    more = f", and wordings of {_count(len(matched) - 1, 'more value')}" if matched[1:] else ""
    return f"{text}{more}; unmerge parts them."


def _premises(topic: Topic) -> str:
    known = {premise.id: premise for premise in topic.premises}
    if not (suspended := [finding for finding in topic.findings if finding.fallen]):
        leader = topic.findings[0] if topic.findings else None
        if leader is None or not (chain := _chain(leader, known)):
            return ""
        return f"{_value(leader.value)} rests on {chain}."
    parts = []
    for finding in suspended[:2]:
        count = sum(not set(o.given).isdisjoint(finding.fallen) for o in finding.observations)
        verbs = "does not count: it rests" if count == 1 else "do not count: they rest"
        chain = _chain(finding, known) or "a finding that is not promoted"
        parts.append(
            f"{_count(count, 'observation')} of {_value(finding.value)} {verbs} on {chain}."
        )
    return " ".join(parts)


def _chain(start: Finding | Premise, known: Mapping[str, Premise]) -> str:
    """Follows the first premise that has fallen, or else the first, as far as `known` goes."""
    steps, last, unseen = list[str](), start, dict(known)
    while (ids := last.fallen or last.given) and (premise := unseen.pop(ids[0], None)):
        others = [_premise_name(known[id]) for id in ids[1:3] if id in known]
        also = f" (and on {_names(others, len(ids) - 1)})" if others else ""
        steps.append(_premise_name(premise) + also)
        last = premise
        if premise.status != "promoted" and not premise.fallen:
            state = f"is {premise.status}" if premise.status else "has no support left"
            state = "is not promoted yet" if premise.status == "candidate" else state
            return ", which rests on ".join(steps) + f", which {state}" * bool(premise.subject)
    further = "a finding that is not promoted" if last.fallen else "further findings"
    return ", which rests on ".join([*steps, further] if steps and last.given else steps)


def _premise_name(premise: Premise) -> str:
    if premise.subject is None or premise.attribute is None:
        return "a finding that is no longer on the board"
    names = (_shorten(name, 60) for name in (premise.subject, premise.attribute))
    return f"{' '.join(names)} {_value(premise.value)}"


def _abstained(topic: Topic) -> str:
    sources = list(dict.fromkeys(each.source for each in topic.abstentions))
    return f"No answer from {_names(sources, len(sources))}, who abstained." if sources else ""


def _waiting(wait: Wait, policy: Policy) -> str:
    until = wait.until and f"{wait.until:%Y-%m-%d %H:%M:%S} UTC"
    if policy.quorum is None:
        return f"Waiting for answers until {until}." if until else "Waiting for a first answer."
    text = f"Waiting for a quorum: {wait.answered:,} of {_count(policy.quorum, 'voice')} so far"
    return f"{text}, or until {until}." if until else f"{text}."


def _state(topic: Topic) -> str:
    findings, policy = topic.findings, topic.policy
    if topic.waiting is not None and topic.ruling is None:
        leads = [each for each in findings[:1] if each.status == "candidate"]
        return " ".join([_waiting(topic.waiting, policy), *(f"{_support(f)}." for f in leads)])
    if topic.lists:
        return _set(topic)
    if not findings and topic.abstentions:
        return "This topic has no findings."
    if not findings:
        return "This topic has no findings: no agent has a current observation of it."
    if topic.ruling is not None:
        return _ruled(topic)
    leader, promoted = findings[0], topic.promoted
    if len(promoted) > 1:
        return f"{_values(promoted)} are promoted: this attribute can have many values."
    if promoted:
        return _promoted(leader, findings[1:], policy)
    if leader.status != "candidate":
        cause = "every value is ruled out" if leader.ruled_out else _why_rejected(leader, policy)
        return f"Nothing is promoted: {cause}."
    rivals = [each for each in findings[1:] if each.status == "candidate" and not policy.many]
    if not rivals:
        return f"Not promoted yet: {_support(leader)}. It needs {_missing(leader, policy)}."
    others = f", and {_count(len(rivals) - 1, 'more value')}" if len(rivals) > 1 else ""
    return (
        f"Sources disagree: {_support(leader)}, against {_support(rivals[0], 'with')}{others}. "
        f"{_value(leader.value)} needs {_missing(leader, policy)}; a ruling would also settle it."
    )


def _set(topic: Topic) -> str:
    looked, promoted = f"{_count(topic.lists, 'source')} looked", topic.promoted
    if not topic.findings:
        return f"{looked}, and found nothing."
    total = _count(len(topic.findings), "item")
    parts = [f"{looked}, and found {total}. Promoted: {_values(promoted) if promoted else 'none'}."]
    if topic.ruling is not None:
        parts.append(_ruled(topic))
    if best := next((each for each in topic.findings if each.status == "candidate"), None):
        omitted = f", and is left out of {_count(best.left_out, 'list')}" if best.left_out else ""
        needs = "the wait to end" if topic.waiting else _missing(best, topic.policy)
        parts.append(f"Next, {_support(best)}{omitted}. It needs {needs}.")
    return " ".join(parts)


def _ruling(ruling: Ruling, findings: Sequence[Finding]) -> str:
    value = _value(ruling.value)
    shown = next((_value(each.value) for each in findings if each.ruling == ruling.seq), value)
    what = f"{'out ' * ruling.rules_out}{value}" + f", now shown as {shown}" * (shown != value)
    return f"{ruling.by} ruled {what}: {_shorten(ruling.reason, 200).rstrip('.')}."


def _ruled(topic: Topic) -> str:
    *earlier, ruling = [each for each in topic.rulings if not each.rules_out]
    text = " ".join(_ruling(each, topic.findings) for each in (*earlier[-2:], ruling))
    if not ruling.challenges:
        return text
    goes = "goes" if ruling.challenges == 1 else "go"
    return (
        f"{text} The ruling is active, but {_count(ruling.challenges, 'later observation')} {goes} "
        "against it: rule again to confirm it, or withdraw it."
    )


def _promoted(leader: Finding, others: Sequence[Finding], policy: Policy) -> str:
    text = (
        f"{_value(leader.value)} is promoted at {_percent(leader.confidence)}, on "
        f"{_count(leader.voices, 'independent voice')}{_sources(leader)}."
    )
    if leader.confidence < policy.threshold:
        text += f" It has slipped under {_percent(policy.threshold)}, not yet enough to demote it."
    if rivals := [each for each in others if each.status == "outranked" and not policy.many]:
        text += f" It outranks {_values(rivals)}."
    if refuted := [each for each in others if each.ruled_out or _is_refuted(each)]:
        text += f" Ruled out: {_values(refuted)}."
    return text


def _is_refuted(finding: Finding) -> bool:
    return finding.status == "rejected" and finding.voices_against > 0


def _support(finding: Finding, verb: str = "has") -> str:
    return (
        f"{_value(finding.value)} {verb} {_percent(finding.confidence)} from "
        f"{_count(finding.voices, 'voice')}{_sources(finding)}"
    )


def _sources(finding: Finding) -> str:
    voices = [voice for voice in finding.by_voice if not voice.refutes]
    parts = [_names([voice.sources[0] for voice in voices], finding.voices)] if voices else []
    extra = finding.observations_for - finding.voices
    if extra > 0:
        kinds = dict.fromkeys(_SHARED_REASONS[kind] for voice in voices for kind in voice.shared)
        if finding.fallen:
            kinds["fallen premises"] = None
        because = " and ".join(kinds) or "faded, muted or repeated reports"
        adds = "adds" if extra == 1 else "add"
        parts.append(f"{_count(extra, 'more observation')} {adds} no voice: {because}")
    if finding.voices_against:
        against = [voice.sources[0] for voice in finding.by_voice if voice.refutes]
        parts.append(f"ruled out by {_names(against, finding.voices_against)}")
    return f" ({'; '.join(parts)})" if parts else ""


def _missing(finding: Finding, policy: Policy) -> str:
    needs = []
    if finding.voices < policy.min_voices:
        needs.append(_count(policy.min_voices - finding.voices, "more independent voice"))
    if policy.precision is not None and policy.awaits_audits:
        needs.append(f"audits that certify a precision of {_exact_percent(policy.precision)}")
    elif finding.confidence < policy.threshold:
        needs.append(f"{_percent(policy.threshold)} confidence")
    repeated = {id for voice in finding.by_voice for id in voice.echoes}
    first_hand = {o.source for o in finding.observations if not o.refutes and o.id not in repeated}
    if missing := [name for name in policy.requires if name not in first_hand]:
        needs.append(f"a first-hand observation from {_names(missing, len(missing))}")
    if not needs and policy.judges is None:
        shown = value_key(finding.value)
        others = [o for o in finding.observations if value_key(o.value) != shown]
        if judged := [o.source for o in others if o.source in policy.requires]:
            return f"this value from {judged[0]}, or its judge listed in the policy's judges"
    return " and ".join(needs) or "a clear lead"


def _why_rejected(finding: Finding, policy: Policy) -> str:
    value = _value(finding.value)
    if policy.choices is not None and value_key(finding.value) not in map(
        value_key, policy.choices
    ):
        choices = _names([_value(choice) for choice in policy.choices], len(policy.choices))
        return f"{value} is not among the policy's choices ({choices})"
    if finding.voices_against:
        against = [voice.sources[0] for voice in finding.by_voice if voice.refutes]
        return f"{value} was ruled out by {_names(against, finding.voices_against)}"
    if finding.fallen:
        return f"a premise of {value} does not hold"
    return f"the support for {value} has faded"


def _values(findings: Sequence[Finding]) -> str:
    return _names([_value(finding.value) for finding in findings[:3]], len(findings))


def _names(names: Sequence[str], total: int) -> str:
    shown = list(names[: min(3, max(total, 1))])
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more" if shown else _count(total, "source"))
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _value(value: Any) -> str:
    if isinstance(value, str):
        return f'"{_shorten(value, 60)}"'
    return _shorten(json.dumps(value, ensure_ascii=False), 60)


def _shorten(text: str, chars: int) -> str:
    text = " ".join(text[: chars * 4].split())
    return text if len(text) <= chars else text[: chars - 1] + "…"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(share: float) -> str:
    # Rounded down, so that a finding just short of 90% never reads "90%, needs 90%".
    return f"{math.floor(share * 100 + 1e-9)}%"


def _exact_percent(share: float) -> str:
    return f"{share * 100:g}%"
