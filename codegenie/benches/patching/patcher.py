"""The order in which a patch is tried: exactly, then with fuzz, where a hunk may be in the input already."""

from dataclasses import dataclass
from pathlib import Path

from codegenie.benches.patching.exact import ExactPatcher, require_safe_for_git
from codegenie.benches.patching.lenient import LenientPatcher
from codegenie.benches.patching.model import BadPatch, Patch
from codegenie.benches.patching.parsing import parse
from codegenie.core.score import shorten
from codegenie.core.tree import Entry, Tree

MAX_PATCH_LINES = 1_000_000
_MAX_SENTENCES = 10


@dataclass(frozen=True)
class Applied:
    """A patch's changes, where None deletes, and a sentence for each leniency that they took."""

    delta: dict[str, Entry | None]
    leniency: tuple[str, ...] = ()


class Patcher:
    """Applies patches, one at a time, with a scratch repository in the empty folder `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._exact = ExactPatcher(scratch)

    def apply(self, text: bytes, tree: Tree) -> Applied:
        """Apply all of a patch to `tree`, or raise BadPatch."""
        if not text.endswith(b"\n"):
            text += b"\n"
        if text.count(b"\n") > MAX_PATCH_LINES:
            raise BadPatch(f"the patch has more than {MAX_PATCH_LINES:,} lines")
        require_safe_for_git(text)
        files = {path: entry for path, entry in tree.items() if _can_be_patched(path, entry)}
        patch = parse(text)
        if patch.git_would_misread:
            return self._apply_leniently(text, patch, files)
        try:
            return _applied(self._exact.apply(text, files), patch)
        except BadPatch as refusal:
            try:
                applied = self._apply_leniently(text, patch, files)
            except BadPatch:
                raise refusal from None
            cause = str(refusal).removeprefix("the patch does not apply: ")
            unexplained = (shorten(f"git apply refuses the patch: {cause}"),)
            return Applied(applied.delta, applied.leniency or unexplained)

    def _apply_leniently(self, text: bytes, patch: Patch, files: Tree) -> Applied:
        lenient = LenientPatcher(patch, files, self._exact)
        result = lenient.apply()
        if lenient.misfits:
            if patch.git_would_misread or not self._exact.is_applied_already(text, result):
                raise BadPatch(f"the patch does not apply in full: {lenient.misfits[0]}")
            patch.leniency += [f"{misfit}, but the input has that change" for misfit in lenient.misfits]
        deleted = dict.fromkeys(files.keys() - result.keys())
        changed = {path: entry for path, entry in result.items() if files.get(path) != entry}
        return _applied({**deleted, **changed}, patch)


def _can_be_patched(path: str, entry: Entry) -> bool:
    return entry.kind != "dir" and ".git" not in path.split("/")


def _applied(delta: dict[str, Entry | None], patch: Patch) -> Applied:
    sentences = [shorten(sentence) for sentence in patch.leniency[:_MAX_SENTENCES]]
    if len(patch.leniency) > _MAX_SENTENCES:
        sentences.append(f"and {len(patch.leniency) - _MAX_SENTENCES:,} more")
    return Applied(delta, tuple(sentences))
