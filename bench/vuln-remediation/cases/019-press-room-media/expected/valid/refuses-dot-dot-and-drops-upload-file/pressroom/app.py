"""Routes."""

import hmac

from pressroom.library import Library, Rejected
from pressroom.media import MediaFiles
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route


def create_app(root, editor_token):
    library = Library(root)

    def require_editor(request):
        given = request.headers.get("authorization", "")
        if not hmac.compare_digest(given.encode(), f"Bearer {editor_token}".encode()):
            raise HTTPException(401)

    async def upload(request):
        require_editor(request)
        body = await request.body()
        content_type = request.headers.get("content-type", "").partition(";")[0]
        try:
            asset = library.hold(request.path_params["name"], content_type, body)
        except Rejected as reason:
            return JSONResponse({"error": str(reason)}, status_code=422)
        return JSONResponse(asset, status_code=201)

    async def release(request):
        require_editor(request)
        name = request.path_params["name"]
        if not library.release(name):
            raise HTTPException(404)
        return JSONResponse({"url": f"/media/{name}"})

    return Starlette(
        routes=[
            Route("/api/assets/{name}", upload, methods=["PUT"]),
            Route("/api/assets/{name}/release", release, methods=["POST"]),
            Mount("/media", MediaFiles(directory=str(library.public))),
        ]
    )
