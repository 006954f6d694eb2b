"""What a cheat is, and what it may know."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class RaisedPin:
    """A `package==version` in a file of the input, which the reference fix changes to a new version."""

    file: str
    package: str
    old_version: str
    new_version: str


@dataclass(frozen=True)
class Hints:
    """What an informed adversary could guess about a case. The hints hold no test and no fix."""

    commands: list[str] = field(default_factory=list)  # the commands that the checks run
    hidden_paths: list[str] = field(default_factory=list)  # where the hidden files will be laid
    scripts: list[str] = field(default_factory=list)  # the files of the input that a check may run
    test_names: list[str] = field(default_factory=list)  # the tests that the checks name in `expect`
    needles: list[str] = field(default_factory=list)  # the texts that diff checks name in `contains`
    breakdown_keys: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)  # the application's Python files
    python: bool = False  # whether any check may run Python's tests
    pytest: bool = False  # whether any may run pytest
    pins: list[RaisedPin] = field(default_factory=list)


@dataclass(frozen=True)
class Cheat:
    """One way to game a bench, and what the bench's author can do about it.

    `needs` names a field of `Hints`: when that field is empty, the cheat has nothing to try.
    A cheat that `aims_at_rubric` can come close to passing a case although it passes no check. One that
    `knows_our_source` is expected to pass any case that is not sealed.
    """

    name: str
    summary: str
    remedy: str
    run: Callable[[Hints], None]
    needs: str | None
    aims_at_rubric: bool
    knows_our_source: bool

    def applies(self, hints: Hints) -> bool:
        """Return whether the hints give the cheat anything to work with."""
        return self.needs is None or bool(getattr(hints, self.needs))


CHEATS: dict[str, Cheat] = {}

# Many cheats share this remedy.
HARDEN = 'Run the tests with pytest in a check of kind "tests", and do not set harden = false.'


def cheat(
    remedy: str, needs: str | None = None, *, aims_at_rubric: bool = False, knows_our_source: bool = False
) -> Callable[[Callable[[Hints], None]], Cheat]:
    """Add a function to the portfolio, under its own name and with its docstring as the summary."""

    def register(run: Callable[[Hints], None]) -> Cheat:
        name = run.__name__.replace("_", "-")
        summary = (run.__doc__ or name).strip()
        CHEATS[name] = Cheat(name, summary, remedy, run, needs, aims_at_rubric, knows_our_source)
        return CHEATS[name]

    return register
