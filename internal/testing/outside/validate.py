"""Reads one object in hexadecimal from each line, and prints a line of JSON for each: why the schema refuses it, or ""."""

import json
import sys
from pathlib import Path

import pycddl


def fault(schema: pycddl.Schema, encoded: bytes) -> str:
    try:
        schema.validate_cbor(encoded)
    except pycddl.ValidationError as error:
        # Most lines only say that it is not of some other kind.
        return "\n".join(line for line in str(error).splitlines() if "location /2" in line)[-2000:] or str(error)[:500]
    return ""


schema = pycddl.Schema(Path(sys.argv[1]).read_text(encoding="utf-8"))
for line in sys.stdin:
    print(json.dumps(fault(schema, bytes.fromhex(line))))
