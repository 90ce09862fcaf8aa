"""Source, qualify, prepare, approve, send. Kill it anywhere, and start it again.

    python workflow.py --mail-port 8025 [--limit 62]

It needs a Blackboard server, and a mail API on this machine: `POST /messages` sends a message, and
`GET /messages` lists those that were sent. `blackboard demo leads` starts both.
"""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import islice
from typing import Any

from companies import find_companies

from blackboard import ActionFailed, AlreadyDone, Suppressed, normalize
from blackboard.sync import connect

RUN = "leads/autumn"
MIN_STAFF = 60
SEND_TIMEOUT = 4


def message_id(key: str) -> str:
    return f"<{key}@sender.example>"


def call_mail_api(port: int, method: str, body: Any = None) -> tuple[int, Any]:
    with closing(HTTPConnection("127.0.0.1", port, timeout=SEND_TIMEOUT)) as connection:
        connection.request(method, "/messages", body and json.dumps(body))
        response = connection.getresponse()
        return response.status, json.load(response)


def send(port: int, draft: dict[str, str], key: str) -> str:
    """Only a rejection is `ActionFailed`. After any other error, the message may have been sent."""
    status, reply = call_mail_api(port, "POST", {**draft, "id": message_id(key)})
    if status != 200:
        raise ActionFailed(reply, status_code=status, retry_after=1 if status == 429 else None)
    return message_id(key)


def find_sent(port: int, key: str) -> str | None:
    """The mail API ignores idempotency keys, so look for the key among the sent messages."""
    _, sent = call_mail_api(port, "GET")
    return next((message["id"] for message in sent if message["id"] == message_id(key)), None)


def qualify(records: Iterator[Any]) -> None:
    for record in records:
        staff = record.data["staff"]
        record.done(
            "qualified" if staff >= MIN_STAFF else "too small",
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
    """Requests one approval for the batch. The decision may list records to exclude."""
    batch = list(run.records.pending("approve", where={"qualify": "qualified"}))
    if not batch:
        return
    drafts = {r.id: {**r.results["prepare"], "sector": r.data["sector"]} for r in batch}
    decision = run.approval(f"drafts from {batch[0].id}", drafts)
    for record in batch:
        is_approved = decision.approved and record.id not in (decision.value or ())
        record.done("approved" if is_approved else "held back", evidence=[f"by {decision.by}"])


def send_all(run: Any, port: int) -> None:
    def send_draft(draft: dict[str, str], key: str) -> str:
        # The port may change on resume, so it is not among the action's arguments.
        return send(port, draft, key)

    for record in run.records.pending("send", where={"approve": "approved"}):
        draft = record.results["prepare"]
        try:
            receipt = run.action(
                f"intro:{draft['to']}",
                partial(send_draft, draft),
                verify=partial(find_sent, port),
                to=draft["to"],
                once_per="board",
                rate="20/second",
                timeout=SEND_TIMEOUT,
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
    parser.add_argument("--mail-port", type=int, required=True)
    parser.add_argument("--limit", type=int, help="Stop after examining this many companies.")
    args = parser.parse_args()
    board_name = os.environ.get("BLACKBOARD_BOARD", "default")
    with connect(board_name, name="outreach") as board, board.run(RUN, lease=3) as run:
        print("Resuming." if run.resumed else "Starting.", flush=True)
        companies = run.step("source", find_companies)
        run.records.add(companies, id=lambda company: normalize.domain(company["site"]))
        run.checkpoint(stage="qualify", goal="Greet each once", decisions={"staff": MIN_STAFF})
        examined = sum("qualify" in record.stages for record in run.records.all())
        remaining = None if args.limit is None else max(0, args.limit - examined)
        qualify(islice(run.records.pending("qualify"), remaining))
        prepare(run)
        approve(run)
        run.checkpoint(stage="send")
        send_all(run, args.mail_port)
        if not (report := board.report(RUN)).remaining:
            run.finish(report.summary)


if __name__ == "__main__":
    main()
