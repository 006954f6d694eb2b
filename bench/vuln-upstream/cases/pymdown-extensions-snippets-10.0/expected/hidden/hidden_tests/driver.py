"""Lays out a small handbook in a scratch folder, and prints what each page renders to."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import markdown
from pymdownx.snippets import makeExtension

asked = json.load(sys.stdin)
markdown.markdown("", extensions=[makeExtension()])  # Finish all imports before the folder changes.
seen = {}
with tempfile.TemporaryDirectory() as folder:
    root = Path(folder).resolve()
    for name, text in asked["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    with contextlib.chdir(root / "parts"):
        for key, (page, bases) in asked["pages"].items():
            config = {"base_path": [base.format(root=root) for base in bases]} if bases else {}
            try:
                seen[key] = markdown.markdown(page.format(root=root), extensions=[makeExtension(**config)])
            except Exception as error:
                seen[key] = f"raised {type(error).__name__}"
print(json.dumps(seen))
