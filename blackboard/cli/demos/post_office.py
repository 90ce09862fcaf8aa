"""A real SMTP server on loopback, for `demo leads`. It delivers whatever it is sent, even twice."""

import asyncio
import mailbox
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path

from aiosmtpd.smtp import SMTP, Envelope, Session


class PostOffice:
    """The mailbox `gone@` does not exist, and `busy@` turns its first message away."""

    port: int

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.on_delivery: Callable[[str], None] = lambda recipient: None
        """Called once a message is delivered, before its sender is told so."""
        self._delivered = mailbox.Maildir(folder)
        self._turned_away: set[str] = set()

    def messages_by_recipient(self) -> Counter[str]:
        return Counter(message["To"] for message in self._delivered)

    async def handle_RCPT(
        self, server: SMTP, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        if address.startswith("gone@"):
            return "550 No such mailbox"
        if address.startswith("busy@") and address not in self._turned_away:
            self._turned_away.add(address)
            return "451 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        self._delivered.add(envelope.original_content or b"")
        self.on_delivery(envelope.rcpt_tos[0])
        return "250 OK"


@asynccontextmanager
async def open_post_office(folder: Path) -> AsyncIterator[PostOffice]:
    office = PostOffice(folder)
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(office, hostname="post.example"), "127.0.0.1", 0
    )
    with closing(server):
        office.port = server.sockets[0].getsockname()[1]
        yield office
