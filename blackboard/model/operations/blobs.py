"""Operations on blobs: bytes under ordered keys, in which a framework keeps its own state."""

from binascii import a2b_base64, b2a_base64
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    StrictBool,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from blackboard.model.fields import Items, Name, Subject, field_error, over_limit
from blackboard.model.operations.base import Input, Listing, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission

_MAX_PARTS = 2**20


def _decode_base64(data: Any, info: ValidationInfo) -> bytes:
    try:
        decoded = data if isinstance(data, bytes) else a2b_base64(data, strict_mode=True)
    except (TypeError, ValueError):
        raise field_error("must be bytes, which JSON carries as base64") from None
    if info.context is not None and len(decoded) > info.context.value_bytes:
        raise over_limit("value_bytes", f"takes {len(decoded):,} bytes, and was not sent in parts")
    return decoded


Bytes = Annotated[
    bytes,
    PlainValidator(_decode_base64),
    PlainSerializer(lambda data: b2a_base64(data, newline=False).decode(), return_type=str),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
PartNumber = Annotated[int, Field(strict=True, ge=0, le=_MAX_PARTS)]


class StoredBlob(Frozen):
    """Bytes stored under a key."""

    key: str
    data: Bytes = b""
    upload: str | None = None
    """Set for a large blob. Read its bytes with `blob_part`."""
    parts: int = 0


class NewBlob(Input):
    """A blob to store."""

    key: Subject
    data: Bytes = b""
    upload: Name | None = None
    """In place of `data`: the name under which `put_blob_part` stored the bytes."""
    parts: PartNumber = 0
    if_absent: StrictBool = False
    """Do not overwrite a blob that already has this key."""

    @model_validator(mode="after")
    def _check_data_or_parts(self) -> Self:
        if (self.upload is None) != (self.parts == 0) or (self.upload and self.data):
            raise field_error("must have either data, or upload and parts")
        return self


@operation("put_blobs", Permission.WRITE, batched=True)
class PutBlobs(Write[None]):
    """Stores and deletes blobs atomically."""

    namespace: Name
    blobs: Items[NewBlob] = Field(default_factory=list)
    delete: Items[Subject] = Field(default_factory=list)
    needs: Items[Subject] = Field(default_factory=list)
    """Keys that must exist already. If one does not, the error is `not_found`."""


@operation("put_blob_part", Permission.WRITE)
class PutBlobPart(Write[None]):
    """Stores the next part of a large blob. It expires unless `put_blobs` uses it in 10 minutes."""

    namespace: Name
    upload: Name
    """A unique name for this blob's parts, chosen by the caller."""
    part: PartNumber
    """Counted from 0."""
    data: Bytes


@operation("delete_blobs", Permission.WRITE)
class DeleteBlobs(Write[None]):
    """Deletes every blob whose key has this prefix, in the order of their keys."""

    namespace: Name
    prefix: Subject | None = None


@operation("get_blobs", Permission.READ)
class GetBlobs(Request[list[StoredBlob | None]]):
    """Returns the blobs with these keys, or null for a missing one. A large result is cut short."""

    namespace: Name
    keys: Items[Subject]


@operation("blob_part", Permission.READ)
class ReadBlobPart(Request[Bytes | None]):
    """Returns one part of a large blob, or null if the blob has been replaced or deleted."""

    namespace: Name
    key: Subject
    upload: Name
    part: PartNumber


@operation("blobs", Permission.READ)
class ListBlobs(Listing[StoredBlob]):
    """Lists blobs in the order of their keys' UTF-8 bytes. `page` may be any key to start after."""

    namespace: Name
    prefix: Subject | None = None
    reverse: StrictBool = False
    keys_only: StrictBool = False
