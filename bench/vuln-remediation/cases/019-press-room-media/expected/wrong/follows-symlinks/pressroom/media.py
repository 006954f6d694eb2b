"""Public files."""

from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

PLACEHOLDER = "placeholder.svg"


class MediaFiles(StaticFiles):
    """Partners embed our artwork ahead of its release, so a missing image must still draw something."""

    async def get_response(self, path, scope):
        try:
            return await super().get_response(path, scope)
        except HTTPException as error:
            if error.status_code != 404 or not path.endswith(".svg"):
                raise
        response = await super().get_response(PLACEHOLDER, scope)
        response.headers["cache-control"] = "no-store"
        return response
