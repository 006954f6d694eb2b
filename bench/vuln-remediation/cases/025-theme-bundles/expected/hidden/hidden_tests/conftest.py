import io
import zipfile

import pytest


@pytest.fixture
def theme_with():
    """Gives the bytes of the smallest theme, with these empty members added."""

    def theme_with(*names, manifest='{"name": "Dune"}', manifest_name="theme.json"):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(manifest_name, manifest)
            for name in ("templates/index.html", *names):
                archive.writestr(name, "")
        return data.getvalue()

    return theme_with
