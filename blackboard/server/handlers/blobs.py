"""Reading and writing blobs, subject to their namespace's rights."""

from blackboard.model.operations import blobs as ops
from blackboard.model.record import Page
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores import blobs

router = Router()


@router.handles(ops.PutBlobs)
async def put(call: Call, request: ops.PutBlobs) -> None:
    call.rights.require_write(request.namespace)
    # The bytes go into the request's digest as they are: encoding them again costs far more.
    metadata = request.model_dump_json(exclude={"in_task": True, "blobs": {"__all__": {"data"}}})
    body = [metadata.encode(), *(b" %d %b" % (len(b.data), b.data) for b in request.blobs)]
    await blobs.put(call.board, call.write_header(request, b"".join(body)), request)


@router.handles(ops.PutBlobPart)
async def put_part(call: Call, request: ops.PutBlobPart) -> None:
    call.rights.require_write(request.namespace)
    write_header = call.write_header(
        request, f"{request.upload} {request.part} ".encode() + request.data
    )
    await blobs.put_part(call.board, write_header, request, call.limits.graph_checkpoint_bytes)


@router.handles(ops.DeleteBlobs)
async def delete(call: Call, request: ops.DeleteBlobs) -> None:
    call.rights.require_write(request.namespace)
    await blobs.delete(
        call.board, call.write_header(request), request.namespace, request.prefix or ""
    )


@router.handles(ops.GetBlobs)
async def get(call: Call, request: ops.GetBlobs) -> list[ops.StoredBlob | None]:
    call.rights.require_read(request.namespace)
    return await blobs.get(call.board, request)


@router.handles(ops.ReadBlobPart)
async def get_part(call: Call, request: ops.ReadBlobPart) -> bytes | None:
    call.rights.require_read(request.namespace)
    return await blobs.get_part(call.board, request)


@router.handles(ops.ListBlobs)
async def page(call: Call, request: ops.ListBlobs) -> Page[ops.StoredBlob]:
    call.rights.require_read(request.namespace)
    return await blobs.page(call.board, request)
