"""The call that erases stored data."""

from blackboard.client.handles import Calls
from blackboard.model.memories import Forgotten
from blackboard.model.operations.erasure import Forget


class ErasureCalls(Calls):
    async def forget(
        self,
        *,
        id: str | None = None,
        key: str | None = None,
        subject: str | None = None,
        source: str | None = None,
        namespace: str | None = None,
        mentions: bool | None = None,
        dry_run: bool = False,
        wait: bool = True,
    ) -> Forgotten:
        """Permanently erases what matches all the given filters, within the caller's rights.

        Findings that depended on it are re-evaluated. Hashes stay, so no action is sent again and
        a suppressed address stays suppressed.

        Args:
            id: The id of one memory or observation.
            key: A memory's key.
            subject: Erased wherever it occurs as a whole word or value, in any case: from memories,
                observations, rulings, runs, claims, suppressions, tracebacks and blobs.
            source: Who wrote it. Its runs are erased too.
            namespace: Where it is.
            mentions: If false, erase only what has `subject` as its subject, title or entity. That
                is the default for one or two characters, and for a number of up to four digits.
            dry_run: Change nothing, and return what would be erased.
            wait: Wait until Redis has rewritten its files, which else follows within seconds.

        Returns:
            Counts of what was erased. A dry run also lists it in `preview`.

        Raises:
            InvalidInput: If no filter is given.
            Forbidden: If an agent names data in a namespace that it may not write to.
        """
        request = Forget.of(
            id=id,
            key=key,
            subject=subject,
            source=source,
            namespace=namespace,
            mentions=mentions,
            dry_run=dry_run,
            wait=wait,
        )
        return await self._call(request)
