"""Calls on access tokens."""

from collections.abc import AsyncIterator, Iterable

from blackboard.client.handles import Calls
from blackboard.model.operations.tokens import CreateToken, ListTokens, NewToken, RevokeToken
from blackboard.model.rights import Role, Token


class TokenCalls(Calls):
    async def create_token(
        self,
        name: str,
        *,
        role: Role = "agent",
        boards: Iterable[str] = (),
        read: Iterable[str] = (),
        write: Iterable[str] = (),
        group: str | None = None,
        independent_parts: bool = False,
    ) -> NewToken:
        """Creates an access token. Admins only.

        Args:
            name: The source name that its holder writes under.
            role: What its holder may do.
            boards: The boards that it may use. Empty means all.
            read: Further namespaces that it may read.
            write: Further namespaces that it may write to.
            group: Tokens of one group, such as replicas of a model, share a voice.
            independent_parts: Each source that it writes as through `speaking_as` is a voice of
                its own. Its holder can then promote a finding alone.

        Returns:
            The token. Its `secret` cannot be read again later.
        """
        return await self._call(
            CreateToken.of(
                name=name,
                role=role,
                boards=boards,
                read=read,
                write=write,
                group=group,
                independent_parts=independent_parts,
            )
        )

    def tokens(self) -> AsyncIterator[Token]:
        """Lists all tokens, including revoked ones. Admins only.

        Yields:
            Each token without its secret, oldest first.
        """
        return self._list(ListTokens())

    async def revoke_token(self, token: str) -> list[Token]:
        """Revokes tokens and closes their connections. Admins only.

        Args:
            token: A token's id or secret, or a name to revoke all of its tokens.

        Returns:
            The revoked tokens.

        Raises:
            NotFound: If no token matches.
        """
        return await self._call(RevokeToken.of(token=token))
