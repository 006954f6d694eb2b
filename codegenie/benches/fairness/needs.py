"""The required interface: the names and texts that hidden tests need, and that only the fix has."""

from dataclasses import dataclass

HEADING = "The change must provide this interface:"


@dataclass(frozen=True)
class Need:
    """One thing that no SUT could guess. An instruction that holds `key` has named it."""

    key: str
    statement: str

    def is_named_in(self, instruction: str) -> bool:
        """Say whether the instruction has this name or text, however its lines are broken."""
        return " ".join(self.key.split()) in " ".join(instruction.split())


def with_interface(description: str, needs: list[Need]) -> str:
    """Return an instruction that states these needs after the description of the task."""
    if not needs:
        return description
    items = [f"- {need.statement}" for need in needs]
    return "\n".join([description, "", HEADING, *items])


def description_in(instruction: str) -> str:
    """Return an instruction without its required interface."""
    return instruction.partition(HEADING)[0]
