"""The runs in a chain, for the gate and the linter. They fetch records nowhere else."""

from collections.abc import Iterator
from pathlib import Path

from codegenie.core.errors import ChainTamperDetected
from codegenie.core.record import BenchRunReport
from codegenie.core.waiver import Waiver
from codegenie.evidence import links
from codegenie.evidence.chain import Chain
from codegenie.evidence.links import Link
from codegenie.evidence.pending import require_none_waiting


class History:
    """The verified runs of one task class, as the chain stood when this object was made."""

    def __init__(self, chain: Chain, task_class: str) -> None:
        verified = chain.verify()
        self._chain = chain
        self._runs = [link for link in verified if link.task_class == task_class]
        self._waivers = [link for link in verified if link.record_of == "waiver"]
        self.chain_head: str | None = None  # of the whole chain, whatever its last entry is
        if verified:
            self.chain_head = verified[-1].head

    def latest(self, *, sut_digest: str | None = None) -> BenchRunReport | None:
        """The latest run, among those with that SUT digest if one is given."""
        for link in reversed(self._runs):
            if sut_digest in (None, link.sut_digest):
                return self._chain.open(link)
        return None

    def latest_with(self, model: str | None, sut_name: str | None) -> BenchRunReport | None:
        """The latest run that was given this --model, or that was given none, among those of a SUT's name."""
        for link in reversed(self._runs):
            if link.model == model and sut_name in (None, link.sut_name):
                return self._chain.open(link)
        return None

    def models_of(self, sut_name: str) -> set[str | None]:
        """Each --model that a SUT of this name ran with. None stands for a run without one."""
        return {link.model for link in self._runs if link.sut_name == sut_name}

    def latest_of_a_real_sut(self) -> BenchRunReport | None:
        """The latest run of a SUT that ran here, which no oracle run may hide; else the latest run."""
        for link in reversed(self._runs):
            record = self._chain.open(link)
            if record.sut.kind not in ("oracle", "patches"):
                return record
        return self.latest()

    def latest_in_group(self, record: BenchRunReport, group: str) -> BenchRunReport:
        """The latest run of a record's SUT that has a case of the group, or else that record."""
        for link in reversed(self._runs):
            if link.sut_digest == record.sut_digest:
                run = self._chain.open(link)
                if group in run.by_group:
                    return run
        return record

    def of_any_version(self, record: BenchRunReport) -> Iterator[BenchRunReport]:
        """Every run of a record's SUT or of a namesake. They are opened one by one, to bound the memory."""
        for link in self._runs:
            if link.sut_digest == record.sut_digest or link.sut_name == record.sut.name:
                yield self._chain.open(link)

    def waivers_for(self, record: BenchRunReport) -> list[Waiver]:
        """Every waiver of an execution of a record's SUT or of a namesake, oldest first."""
        found = []
        for link in self._waivers:
            waiver = self._chain.open_waiver(link)
            is_of_sut = waiver.sut_digest == record.sut_digest or waiver.sut_name == record.sut.name
            if is_of_sut and waiver.task_class == record.task_class:
                found.append(waiver)
        return found

    def require_chained(self, record: BenchRunReport) -> None:
        """Raise unless the chain holds exactly this record."""
        if self._chain.open(self._link_of(record)) != record:
            raise self._not_chained()

    def require_nothing_waiting(self, record: BenchRunReport) -> None:
        """Raise if a killed or earlier run of the record's SUT is not chained, as its results count too."""
        require_none_waiting(self._chain, record)

    def file_of(self, record: BenchRunReport) -> Path:
        """The file in which the chain keeps a record."""
        return self._chain.folder / self._link_of(record).name

    def _link_of(self, record: BenchRunReport) -> Link:
        for link in self._runs:
            if link.head == record.chain_head:
                return link
        raise self._not_chained()

    def _not_chained(self) -> ChainTamperDetected:
        return ChainTamperDetected(f"That record is not in the chain in {self._chain.folder}.", links.REMEDY)
