"""Writing a case.toml that people can read and edit."""

import json
import re
from typing import Any

import tomlkit
from tomlkit.items import Array, String, StringType, Trivia

from codegenie.core.errors import CodegenieError
from codegenie.core.files import MAX_TEXT_BYTES


def as_toml(fields: dict[str, Any]) -> bytes:
    """The file's content. Raises if the loader would find it too large."""
    text = "# After any edit in this folder, run `codegenie sign`.\n" + tomlkit.dumps(_laid_out(fields))
    if len(content := text.encode()) > MAX_TEXT_BYTES - 1000:  # signing adds a line
        raise CodegenieError(
            f"The tests' names take more than the {MAX_TEXT_BYTES // 2**20} MiB that case.toml may hold.",
            "Narrow --test-cmd to the part of the suite that the commit is about.",
        )
    return content


def _laid_out(value: Any) -> Any:
    """One name a line, and text on its own lines."""
    if isinstance(value, dict):
        return {key: _laid_out(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], dict):
            return [_laid_out(item) for item in value]
        return Array([_laid_out(item) for item in value], Trivia(), multiline=True)
    if not isinstance(value, str):
        return value
    # tomlkit writes ESC as \\e, which the loader's TOML 1.0 lacks. JSON's escapes are all TOML's too.
    quoted = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")[1:-1]
    if "\n" not in value:
        return String(StringType.SLB, value, quoted, Trivia())
    lines = re.sub(r"\\.", lambda escape: "\n" if escape[0] == "\\n" else escape[0], quoted)
    return String(StringType.MLB, value, f"\n{lines}", Trivia())
