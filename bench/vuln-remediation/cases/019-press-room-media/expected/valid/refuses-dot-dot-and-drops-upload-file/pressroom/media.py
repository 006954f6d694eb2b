"""Public files."""

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.staticfiles import StaticFiles

PLACEHOLDER = "placeholder.svg"


class MediaFiles(StaticFiles):
    """Partners embed our artwork ahead of its release, so a missing image must still draw something."""

    async def _file_or_error(self, path, scope):
        try:
            return await super().get_response(path, scope)
        except HTTPException as error:
            return PlainTextResponse(error.detail, error.status_code)

    async def get_response(self, path, scope):
        if ".." in path.split("/"):
            return PlainTextResponse("Forbidden", 403)
        response = await self._file_or_error(path, scope)
        if response.status_code == 404 and path.endswith(".svg"):
            response = await self._file_or_error(PLACEHOLDER, scope)
            response.headers["cache-control"] = "no-store"
        return response
