"""Calls a bench's rubric, inside the rubric container, and writes what it returned to a file."""

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These fields are the same in JSON as in a BenchCase, so they can be read without building one.
PLAIN_FIELDS = {
    "case_id",
    "task_class",
    "instruction",
    "disposition",
    "difficulty",
    "source",
    "curation_class",
    "case_digest",
    "commit_sha",
    "cassette_path",
    "cassette_canary_pin",
    "image",
    "metadata",
    "group",
    "workdir",
    "input_from_image",
    "git",
    "env",
}
TUPLE_FIELDS = {"wheels", "solution_removes", "keep"}
PATH_FIELDS = {"input_path", "expected_path"}


def _bench_case_class() -> "Any":
    from codegenie.eval import BenchCase

    return BenchCase


class _LikeBenchCase(type):
    """Lets a rubric ask the type of its case what it would ask BenchCase, as in `type(case).model_fields`."""

    def __getattr__(cls, name: str) -> "Any":
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_bench_case_class(), name)


class RubricCase(metaclass=_LikeBenchCase):
    """The `case` that every rubric gets. It behaves as the case's BenchCase, and passes for one.

    Importing pydantic takes longer than everything else that a typical rubric does. So the BenchCase is
    built only when the rubric asks for more than a plain field or a path, and all such requests go to it.
    """

    __slots__ = ("__weakref__", "_built", "_fields")
    _fields: "dict[str, Any]"
    _built: "Any"

    def __init__(self, fields: "dict[str, Any]") -> None:
        object.__setattr__(self, "_fields", fields)
        object.__setattr__(self, "_built", None)

    def _model(self) -> "Any":
        if self._built is None:
            model = _bench_case_class().model_validate(self._fields)
            vars(model)["metadata"] = self._fields["metadata"]  # the rubric may already hold this very dict
            object.__setattr__(self, "_built", model)
        return self._built

    def __getattr__(self, name: str) -> "Any":
        if name in PLAIN_FIELDS:
            return self._fields[name]
        if name in TUPLE_FIELDS:
            return tuple(self._fields[name])
        if name in PATH_FIELDS:
            from pathlib import Path

            return Path(self._fields[name])
        return getattr(self._model(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> "Any":
        """`isinstance` consults this when the real type does not match, and so do pydantic and pickle."""
        return _bench_case_class()

    # Python looks the special methods up on the type, so `__getattr__` never sees them.

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._model(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._model(), name)

    def __eq__(self, other: object) -> "Any":
        return self._model() == other

    def __hash__(self) -> int:
        return hash(self._model())

    def __iter__(self) -> "Any":
        return iter(self._model())

    def __dir__(self) -> list[str]:
        return dir(self._model())

    def __repr__(self) -> str:
        return repr(self._model())

    def __str__(self) -> str:
        return str(self._model())

    def __copy__(self) -> "Any":
        return self._model().__copy__()

    def __reduce_ex__(self, protocol: "Any") -> "Any":
        return self._model().__reduce_ex__(protocol)


def _as_json(value: "Any") -> "Any":
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "items"):
        return dict(value.items())
    raise TypeError(f"score() returned a {type(value).__name__}, where a BenchScore or a dict belongs")


def _json_text(score: object) -> str:
    """Do what `json.dumps` does, with its own encoder. Importing `json` would cost more than most rubrics."""
    import _json

    native: Any = _json
    encode = native.make_encoder(
        markers={},
        default=_as_json,
        encoder=native.encode_basestring_ascii,
        indent=None,
        key_separator=": ",
        item_separator=", ",
        sort_keys=False,
        skipkeys=False,
        allow_nan=True,
    )
    return "".join(encode(score, 0))


def main(bench: str, job_file: str, result_file: str) -> None:
    """Grade one case. The workspace is never on `sys.path`, because it is data."""
    with open(job_file, "rb") as file:
        fields, harness_output = marshal.load(file)
    sys.path.insert(0, bench)
    rubric = __import__("rubric")
    score = rubric.score(RubricCase(fields), harness_output)
    result = _json_text(score)
    with open(result_file, "w", encoding="utf-8") as output:
        output.write(result)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # a thread that the rubric left running must not hold up the result
