"""Source, qualify, prepare, approve, send. Kill it anywhere, and start it again.

    python workflow.py --smtp-port 2525 --sent-folder mail [--most 62]

It needs a Blackboard server, and an SMTP server on this machine that keeps what it accepts in a
Maildir.
"""

import argparse
import mailbox
import os
import smtplib
from collections.abc import Iterator
from email.message import EmailMessage
from functools import partial
from itertools import islice
from typing import Any

from companies import find_companies

from blackboard import ActionFailed, AlreadyDone, Suppressed, normalize
from blackboard.sync import connect

RUN = "leads/autumn"
LEAST_STAFF = 60
SEND_SECONDS = 4


def message_id(key: str) -> str:
    return f"<{key}@sender.example>"


def send(port: int, draft: dict[str, str], key: str) -> str:
    """Only a refusal is `ActionFailed`. After any other error, the message may have gone."""
    message = EmailMessage()
    message["From"], message["To"] = "sales@sender.example", draft["to"]
    message["Subject"], message["Message-ID"] = draft["subject"], message_id(key)
    message.set_content(draft["body"])
    try:
        with smtplib.SMTP("127.0.0.1", port, "sender.example", timeout=SEND_SECONDS) as server:
            server.send_message(message)
    except smtplib.SMTPRecipientsRefused as refusal:
        ((code, why),) = refusal.recipients.values()
        retry_after = 1 if code < 500 else None
        raise ActionFailed(why.decode(), status_code=code, retry_after=retry_after) from None
    return message_id(key)


def find_sent(folder: str, key: str) -> str | None:
    """SMTP ignores idempotency keys, but the key can be looked for among the sent mail."""
    sent = {message["Message-ID"] for message in mailbox.Maildir(folder)}
    return message_id(key) if message_id(key) in sent else None


def qualify(records: Iterator[Any]) -> None:
    for record in records:
        staff = record.data["staff"]
        record.done(
            "qualified" if staff >= LEAST_STAFF else "too small",
            evidence=[record.data["site"], f"{staff} staff"],
        )


def prepare(run: Any) -> None:
    for record in run.records.pending("prepare", where={"qualify": "qualified"}):
        company = record.data
        draft = {
            "to": normalize.email(company["email"]),
            "subject": f"A question for {company['name']}",
            "body": f"Hello {company['contact']}, how does {company['name']} plan its week?",
        }
        record.done("drafted", result=draft)


def approve(run: Any) -> None:
    """One question for the batch. The person's answer may list records to leave out."""
    batch = list(run.records.pending("approve", where={"qualify": "qualified"}))
    if not batch:
        return
    drafts = {r.id: {**r.results["prepare"], "sector": r.data["sector"]} for r in batch}
    decision = run.approval(f"drafts from {batch[0].id}", drafts)
    for record in batch:
        is_approved = decision.approved and record.id not in (decision.value or ())
        record.done("approved" if is_approved else "held back", evidence=[f"by {decision.by}"])


def send_all(run: Any, port: int, folder: str) -> None:
    for record in run.records.pending("send", where={"approve": "approved"}):
        draft = record.results["prepare"]
        try:
            receipt = run.action(
                f"intro:{draft['to']}",
                partial(send, port, draft),
                verify=partial(find_sent, folder),
                to=draft["to"],
                once_per="board",
                rate="20/second",
                timeout=SEND_SECONDS,
            )
        except ActionFailed as failure:
            record.fail(failure, retry_after=failure.retry_after)
        except Suppressed:
            record.done("suppressed")
        except AlreadyDone:
            record.done("greeted before")
        else:
            record.done("sent", result=receipt)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smtp-port", type=int, required=True)
    parser.add_argument("--sent-folder", required=True)
    parser.add_argument("--most", type=int, help="Stop once this many companies are looked at.")
    given = parser.parse_args()
    board_name = os.environ.get("BLACKBOARD_BOARD", "default")
    with connect(board_name, name="outreach") as board, board.run(RUN, lease=3) as run:
        print("Resuming." if run.resumed else "Starting.", flush=True)
        companies = run.step("source", find_companies)
        run.records.add(companies, id=lambda company: normalize.domain(company["site"]))
        run.checkpoint(stage="qualify", goal="Greet each once", decisions={"staff": LEAST_STAFF})
        looked_at = sum("qualify" in record.stages for record in run.records.all())
        room = None if given.most is None else max(0, given.most - looked_at)
        qualify(islice(run.records.pending("qualify"), room))
        prepare(run)
        approve(run)
        run.checkpoint(stage="send")
        send_all(run, given.smtp_port, given.sent_folder)
        if not (report := board.report(RUN)).remaining:
            run.finish(report.summary)


if __name__ == "__main__":
    main()
