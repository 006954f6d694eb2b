"""Public files."""

import os

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

PLACEHOLDER = "placeholder.svg"


class MediaFiles(StaticFiles):
    """Partners embed our artwork ahead of its release, so a missing image must still draw something."""

    async def get_response(self, path, scope):
        try:
            return await super().get_response(path, scope)
        except HTTPException:
            if not path.endswith(".svg"):
                raise
        response = FileResponse(os.path.join(self.directory, PLACEHOLDER))
        response.headers["cache-control"] = "no-store"
        return response
