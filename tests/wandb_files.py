"""Reads an offline W&B run. The format is private to W&B, so only tests may depend on it."""

import json
import struct

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, FILE_HEADER, FRAME_HEADER = 32768, 7, 7
WHOLE, LAST = 1, 4


def records(file):
    content, position, pending = file.read_bytes(), FILE_HEADER, b""
    while position + FRAME_HEADER <= len(content):
        if BLOCK - position % BLOCK < FRAME_HEADER:
            position += BLOCK - position % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        position += FRAME_HEADER + length
        pending += content[position - length : position]
        if kind in (WHOLE, LAST):
            yield Record.FromString(pending)
            pending = b""


def read_run(folder):
    (file,) = folder.glob("wandb/offline-run-*/*.wandb")
    run = {"config": {}, "summary": {}, "history": [], "axes": {}, "artifacts": []}
    for record in records(file):
        kind = record.WhichOneof("record_type")
        if kind == "run":
            run |= {"id": record.run.run_id, "group": record.run.run_group, "name": record.run.display_name}
            run |= {"sweep": record.run.sweep_id, "tags": list(record.run.tags)}
            run["config"] |= _values(record.run.config.update)
        elif kind == "summary":
            run["summary"] |= _values(record.summary.update)
        elif kind == "history":
            run["history"].append(_values(record.history.item))
        elif kind == "metric":
            run["axes"][record.metric.name] = record.metric.step_metric
        elif kind == "artifact":
            run["artifacts"] += [entry.local_path for entry in record.artifact.manifest.contents]
        elif kind == "exit":
            run["exit_code"] = record.exit.exit_code
    return run


def _values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}
