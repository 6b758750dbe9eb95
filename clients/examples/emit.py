#!/usr/bin/python3
"""Usage: emit.py ADDRESS INPUT OUTPUT. Compiles LLVM IR to an object file through dagd.

It needs Debian's python3-grpcio and python3-protobuf, and the stubs that docs/api.md generates.
"""

import sys
from pathlib import Path

import grpc
from proto.dagd_pb2 import EmitRequest
from proto.dagd_pb2_grpc import CompilerStub


def emit(address: str, module: bytes) -> bytes:
    request = EmitRequest(
        module={"data": module}, options={"file_type": "OBJECT", "relocation_model": "PIC"}
    )
    with grpc.insecure_channel(address) as channel:
        responses = CompilerStub(channel).Emit(request, timeout=300)
        return b"".join(response.data for response in responses)


if __name__ == "__main__":
    address, source, output = sys.argv[1:]
    try:
        Path(output).write_bytes(emit(address, Path(source).read_bytes()))
    except grpc.RpcError as error:
        sys.exit(f"{source}: {error.code().name}: {error.details()}")
