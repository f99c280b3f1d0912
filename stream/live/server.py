"""The page, and the WHIP and WHEP endpoints behind it."""

import asyncio
import gc
import re
import signal
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import aioice.ice
from aiohttp import web
from aiortc import RTCIceServer

from stream.exports.entries import head_entry
from stream.live.access import PUBLIC_FILES, Access, print_link
from stream.live.broadcast import Broadcast
from stream.live.camera import USUAL_RATE, Camera
from stream.live.offers import BadOffer, Offer
from stream.live.peer import Peer
from stream.live.player import Player
from stream.options import Options
from stream.pipeline.concurrency import call_on
from stream.pipeline.realtime import Helpers
from textdet.errors import TextdetError

MAX_VIEWERS, MAX_CAMERAS, MAX_OFFER_BYTES = 16, 4, 65536
OFFER_SECONDS = 5
PAGE = Path(__file__).with_name("page")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_ICE_URL = re.compile(r"(stun|turns?):(?:([^:@]*):([^@]*)@)?([^@/]+)")

Tell = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    source: str | None = None
    host: str = "127.0.0.1"
    port: int = 8080
    cert: Path | None = None
    key: Path | None = None
    ice_servers: Sequence[str] = ()
    origins: Sequence[str] = ()


def _ice_server(url: str) -> RTCIceServer:
    if not (match := _ICE_URL.fullmatch(url)):
        raise TextdetError("--ice-server: expected stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT")
    scheme, user, password, place = match.groups()
    return RTCIceServer(f"{scheme}:{place}", user and unquote(user), password and unquote(password))


class Endpoints:
    def __init__(self, helpers: Helpers, source: Broadcast | None, ice_servers: list[RTCIceServer]) -> None:
        self._helpers, self._source, self._ice_servers = helpers, source, ice_servers
        self._incoming: dict[Peer, Broadcast] = {}
        self._peers: dict[str, Peer] = {}
        self._minders: set[asyncio.Task[None]] = set()

    def routes(self) -> list[web.AbstractRouteDef]:
        async def page(_: web.Request) -> web.FileResponse:
            return web.FileResponse(PAGE / "index.html")

        async def options(_: web.Request) -> web.Response:
            return web.Response(headers={"Accept-Post": "application/sdp"})

        return [
            web.get("/", page),
            web.static(PUBLIC_FILES, PAGE),
            web.get("/info", self._info),
            web.post("/{way:whip|whep}", self._connect),
            web.delete("/{way:whip|whep}/{id}", self._disconnect),
            web.options("/{path:.*}", options),
        ]

    @property
    def _shown(self) -> Broadcast | None:
        """What a new viewer gets. Of several senders the newest, since one that has crashed lingers for a while."""
        return self._source or next(reversed(self._incoming.values()), None)

    async def _info(self, _: web.Request) -> web.Response:
        settings, shown = self._helpers.searcher.settings, self._shown
        head = shown and head_entry(shown.name, shown.display.size, float(shown.rate), settings)
        watch = shown and {"id": shown.id, "head": head}
        send = None if self._source else {"head": head_entry("camera", (1, 1), float(USUAL_RATE), settings)}
        servers = [{key: value for key, value in vars(server).items() if value} for server in self._ice_servers]
        labels = self._helpers.options.label_kind
        return web.json_response({"watch": watch, "send": send, "labels": labels, "iceServers": servers})

    async def _connect(self, request: web.Request) -> web.Response:
        sends, shown = request.match_info["way"] == "whip", self._shown
        if sends and self._source:
            raise web.HTTPNotFound(text="This server shows its own source: use /whep.")
        if not (sends or shown):
            raise web.HTTPNotFound(text="This server has no source, and none is being sent to /whip.")
        if request.content_type != "application/sdp":
            raise web.HTTPUnsupportedMediaType(text="Send the offer as application/sdp.")
        try:
            offer = (await asyncio.wait_for(request.read(), OFFER_SECONDS)).decode(errors="replace")
        except TimeoutError:
            raise web.HTTPRequestTimeout from None
        most = MAX_CAMERAS if sends else MAX_VIEWERS
        if sum(peer.offer.sends == sends for peer in self._peers.values()) >= most:
            raise web.HTTPServiceUnavailable(
                text=f"The server is full: it takes {most} at once.", headers={"Retry-After": "5"}
            )
        try:
            peer = Peer(Offer(offer, sends=sends), self._ice_servers)
            answer = await self._admit(peer, None if sends else shown)
        except BadOffer as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        headers = {"Location": f"{request.path}/{peer.id}"}
        return web.Response(status=201, body=answer.encode(), content_type="application/sdp", headers=headers)

    async def _admit(self, peer: Peer, watched: Broadcast | None) -> str:
        def publish(broadcast: Broadcast) -> None:
            if not peer.closed.is_set():
                self._incoming[peer] = broadcast

        self._peers[peer.id] = peer
        self._minders.add(minder := asyncio.create_task(self._mind(peer, watched)))
        minder.add_done_callback(self._minders.discard)
        if not watched:
            Camera(peer, self._helpers, publish)
        try:
            return await peer.answer(watched.join(peer) if watched else None)
        except BaseException:
            peer.closed.set()
            raise

    async def _mind(self, peer: Peer, watched: Broadcast | None) -> None:
        await peer.closed.wait()
        del self._peers[peer.id]
        if watched:
            watched.leave(peer)
        if sent := self._incoming.pop(peer, None):
            sent.end()
        await peer.close()

    async def _disconnect(self, request: web.Request) -> web.Response:
        if not (peer := self._peers.get(request.match_info["id"])):
            raise web.HTTPNotFound(text="There is no such connection.")
        peer.closed.set()
        return web.Response()

    async def close(self) -> None:
        for peer in self._peers.values():
            peer.closed.set()
        if self._minders:
            await asyncio.wait(self._minders, timeout=0.7)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


@asynccontextmanager
async def running(settings: Settings, options: Options, tell: Tell) -> AsyncIterator[tuple[str, asyncio.Event]]:
    """A server, as its link and an event that is set if it cannot go on."""
    access = Access(settings.host, settings.cert, settings.key, settings.origins)
    ice_servers = list(map(_ice_server, settings.ice_servers))
    async with AsyncExitStack() as stack:
        if not access.address.is_unspecified:
            # aioice has no setting for this, and would take video on every address but loopback.
            stack.callback(setattr, aioice.ice, "get_host_addresses", aioice.ice.get_host_addresses)
            aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: [str(access.address)]
        stack.callback((helpers := Helpers(options)).close)
        player = Player(settings.source, helpers, tell) if settings.source else None
        if player:
            stack.callback(player.close)
        endpoints = Endpoints(helpers, player.broadcast if player else None, ice_servers)
        stack.push_async_callback(endpoints.close)
        app = web.Application(middlewares=[access.guard], client_max_size=MAX_OFFER_BYTES)
        app.add_routes(endpoints.routes())
        app.on_response_prepare.extend([_add_headers, access.add_headers])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, keepalive_timeout=15)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, str(access.address), settings.port, ssl_context=access.tls).start()
        except OSError as error:
            raise TextdetError(f"cannot listen on {settings.host}, port {settings.port}: {error.strerror}") from error
        yield access.link(runner.addresses[0][1]), player.ended if player else asyncio.Event()


def serve(settings: Settings, options: Options, tell: Tell) -> None:
    """Print the link, and serve until Ctrl-C."""

    async def run() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        signal.signal(signal.SIGTERM, lambda *_: call_on(loop, task.cancel))
        async with running(settings, options, tell) as (link, failed):
            gc.freeze()  # or each full collection would stall the video to go through the libraries' objects
            gc.set_threshold(2000)  # closed connections leave cycles
            print_link(link)
            tell("open that link in a browser; Ctrl-C stops the server")
            await failed.wait()
            raise TextdetError("the source can no longer be shown")

    sys.setswitchinterval(0.001)  # a frame must not wait 5 ms each time that the detector holds the interpreter
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())
