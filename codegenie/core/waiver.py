"""A person's decision that executions were not the SUT's fault, as the chain keeps it."""

from datetime import datetime
from typing import Literal

from codegenie.core.model import Model
from codegenie.core.record import FORMAT_VERSION, Head


class WaivedExecution(Model):
    """One execution that no longer counts, in any record that holds it."""

    case_id: str
    repeat: int
    execution_id: str


class Waiver(Model):
    """The record that `codegenie waive` writes. Its last five fields are set when it joins a chain."""

    format_version: int = FORMAT_VERSION
    record_of: Literal["waiver"] = "waiver"
    task_class: str
    sut_name: str
    sut_digest: str
    run: int
    executions: tuple[WaivedExecution, ...]
    reason: str
    by: str
    ended_at: datetime
    sequence: int | None = None
    prev_hash: Head | None = None
    chain_head: Head | None = None
    signed_by: str | None = None
    signature: str | None = None
