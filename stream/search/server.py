"""The page for searching an index, and what it asks for. Videos go by id, so a request can name no other file."""

import asyncio
import math
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from aiohttp import web

from stream.exports.entries import printable
from stream.exports.pieces import box_at, clock
from stream.live.access import PUBLIC_FILES, Access, print_link
from stream.options import PathName
from stream.search.database import Database, open_index
from stream.search.frames import frame_at, media_type
from stream.search.query import USUAL_LIMIT, Hit, find_hits
from textdet.errors import TextdetError

T = TypeVar("T")
PAGE = Path(__file__).with_name("page")
USUAL_PORT, MAX_HITS = 8081, 2000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # another site may not even show the pictures and videos
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_ID = r"{id:\d{1,18}}"


def _hit_entry(database: Database, video: int, hit: Hit) -> dict[str, Any]:
    ask, middle = database.connection.execute, (hit.start + hit.end) / 2
    statement = """SELECT id, time FROM pictures WHERE video = ?1 AND time BETWEEN ?2 - 2 AND ?3 + 2
        ORDER BY abs(time - ?4) LIMIT 1"""
    picture, time = ask(statement, [video, hit.start, hit.end, middle]).fetchone() or (None, middle)
    first, stop = hit.span
    return {
        "video": video,
        "name": printable(hit.video.name),  # a visitor has no business with the server's folders
        "size": ask("SELECT width, height FROM videos WHERE id = ?", [video]).fetchone(),
        "start": hit.start,
        "end": hit.end,
        "clock": clock(hit.start),
        "text": [hit.text[:first], hit.text[first:stop], hit.text[stop:]],
        "errors": hit.errors,
        "trail": hit.trail,
        "picture": picture and {"id": picture, "box": box_at(hit.trail, time)},
    }


class Endpoints:
    def __init__(self, index: Path) -> None:
        self._index = index

    def routes(self) -> list[web.AbstractRouteDef]:
        async def page(_: web.Request) -> web.FileResponse:
            return web.FileResponse(PAGE / "index.html")

        return [
            web.get("/", page),
            web.static(PUBLIC_FILES, PAGE),
            web.get("/info", self._info),
            web.get("/search", self._search),
            web.get(f"/pictures/{_ID}", self._picture),
            web.get(f"/videos/{_ID}", self._video),
            web.get(f"/videos/{_ID}/frame", self._frame),
        ]

    async def _ask(self, question: Callable[[Database], T]) -> T:
        """The index is opened anew for each, so that the page keeps up with a run that is adding to it."""

        def ask() -> T:
            with open_index(self._index) as database:
                return question(database)

        return await asyncio.to_thread(ask)

    async def _info(self, _: web.Request) -> web.Response:
        statement = 'SELECT count(*), total("end") FROM videos'
        videos, seconds = await self._ask(lambda database: database.connection.execute(statement).fetchone())
        return web.json_response({"name": printable(self._index.name), "videos": videos, "seconds": seconds})

    async def _search(self, request: web.Request) -> web.Response:
        query, limit = request.query.get("q", ""), int(_number(request, "limit", USUAL_LIMIT))
        limit = min(limit, MAX_HITS)

        def search(database: Database) -> list[dict[str, Any]]:
            with database.transaction():
                return [_hit_entry(database, *found) for found in find_hits(database, query, limit + 1)]

        hits = await self._ask(search)
        return web.json_response({"hits": hits[:limit], "more": len(hits) > limit, "most": MAX_HITS})

    async def _picture(self, request: web.Request) -> web.Response:
        (webp,) = await self._ask(lambda database: _row(database, "SELECT webp FROM pictures", request))
        return web.Response(body=webp, content_type="image/webp")

    async def _find_video(self, request: web.Request) -> tuple[Path, float]:
        def find(database: Database) -> tuple[Path, float]:
            path, end = _row(database, 'SELECT path, "end" FROM videos', request)
            return database.file_at(path).absolute(), end

        video, end = await self._ask(find)
        if not video.is_file():
            raise web.HTTPNotFound(text="The video is not where it was when it was indexed.")
        return video, end

    async def _video(self, request: web.Request) -> web.FileResponse:
        video, _ = await self._find_video(request)
        if not (kind := await asyncio.to_thread(media_type, video)):
            raise web.HTTPUnsupportedMediaType(text="Browsers cannot play this format.")
        return web.FileResponse(video, headers={"Content-Type": kind})

    async def _frame(self, request: web.Request) -> web.Response:
        (video, end), time = await self._find_video(request), _number(request, "time", 0)
        jpeg = await asyncio.to_thread(frame_at, video, min(time, end), end, lambda: request.transport is not None)
        return web.Response(body=jpeg, content_type="image/jpeg")


def _row(database: Database, selection: str, request: web.Request) -> tuple[Any, ...]:
    row = database.connection.execute(f"{selection} WHERE id = ?", [int(request.match_info["id"])]).fetchone()
    if row is None:
        raise web.HTTPNotFound(text="That is no longer in the index. Search again.")
    return row


def _number(request: web.Request, name: str, default: float) -> float:
    try:
        if 0 <= (value := float(request.query.get(name, default))) < math.inf:
            return value
    except ValueError:
        pass
    raise web.HTTPBadRequest(text=f"The {name} must be a number from 0 up.")


@web.middleware
async def _explain(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    """Our errors begin with a file's path, which is not for visitors."""
    try:
        return await handler(request)
    except TextdetError as error:
        cause = str(error).rpartition(": ")[2]
        raise web.HTTPUnprocessableEntity(text=f"{cause[0].upper()}{cause[1:]}.") from error


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def browse_index(
    index: PathName,
    *,
    host: str = "127.0.0.1",
    port: int = USUAL_PORT,
    cert: PathName | None = None,
    key: PathName | None = None,
) -> None:
    """Print a link to a page that searches the index, and serve it until Ctrl-C."""
    with open_index(path := Path(index)):
        access = Access(host, Path(cert) if cert else None, Path(key) if key else None)
    app = web.Application(middlewares=[access.guard, _explain])
    app.add_routes(Endpoints(path.absolute()).routes())
    app.on_response_prepare.append(_add_headers)
    family = socket.AF_INET6 if access.address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(access.address), port), family=family)
    except OSError as error:
        raise TextdetError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    print_link(access.link(listener.getsockname()[1]))
    web.run_app(
        app,
        sock=listener,
        ssl_context=access.tls,
        shutdown_timeout=0.1,
        print=None,
        access_log=None,
        handle_signals=False,
    )
