"""One WebRTC connection, from its offer to its end."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from aiortc import (
    MediaStreamTrack,
    RTCConfiguration,
    RTCDataChannel,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpReceiver,
    RTCSessionDescription,
)

from stream.exports.entries import Entry
from stream.live.offers import BadOffer, Offer

CONNECT_SECONDS = 10
MAX_BUFFERED = 200_000  # bytes of messages that a client has yet to take; above this, it misses frames
MAX_ENDED = 5000  # summaries kept for such a client


class Peer:
    def __init__(self, offer: Offer, ice_servers: list[RTCIceServer]) -> None:
        self.offer = offer
        self.id, self.closed = secrets.token_urlsafe(16), asyncio.Event()
        self.connection = RTCPeerConnection(RTCConfiguration(ice_servers))  # an empty list means no STUN
        self.greeting: Callable[[], Entry | None] = lambda: None
        self._channel: RTCDataChannel | None = None
        self._missed: dict[str, list[Entry]] = {"ended": [], "ended_lines": []}
        self._tasks: list[asyncio.Task[None]] = []
        self.connection.on("datachannel", self._take_channel)
        self.connection.on("connectionstatechange", self._watch_state)

    async def answer(self, track: MediaStreamTrack | None) -> str:
        transceiver = self.connection.addTransceiver(track or "video", "sendonly" if track else "recvonly")
        wanted = [*(["video/H264", "video/VP8"] if self.offer.sends else [self.offer.codec]), "video/rtx"]
        known = RTCRtpReceiver.getCapabilities("video")
        assert known
        transceiver.setCodecPreferences([codec for kind in wanted for codec in known.codecs if codec.mimeType == kind])
        try:
            await self.connection.setRemoteDescription(RTCSessionDescription(self.offer.sdp, "offer"))
            await self.connection.setLocalDescription(await self.connection.createAnswer())
        except Exception as error:  # aiortc raises whatever it trips over
            raise BadOffer(f"The offer cannot be used: {error}") from error
        self.run(self._await_connection())
        return self.offer.answered(self.connection.localDescription.sdp)

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """For as long as the connection lasts."""
        self._tasks.append(asyncio.create_task(work))

    async def _await_connection(self) -> None:
        await asyncio.sleep(CONNECT_SECONDS)
        if self.connection.connectionState != "connected":
            self.closed.set()

    def _watch_state(self) -> None:
        if self.connection.connectionState in ("failed", "closed"):
            self.closed.set()

    def _take_channel(self, channel: RTCDataChannel) -> None:
        if channel.label == "words":
            self._channel = channel
            if greeting := self.greeting():
                self.tell(greeting)

    def tell(self, message: Entry) -> None:
        if self._channel and self._channel.readyState == "open" and self._channel.bufferedAmount < 2 * MAX_BUFFERED:
            self._channel.send(orjson.dumps(message).decode())

    def send_frame(self, entry: Entry, arrived: float) -> None:
        """A client that falls behind misses frames, but still learns which tracks and lines ended in them.

        The frame `arrived` at that time of `time.monotonic`.
        """
        if not self._channel or self._channel.readyState != "open":
            return
        ended = {name: missed + entry[name] for name, missed in self._missed.items()}
        if self._channel.bufferedAmount > MAX_BUFFERED:
            self._missed = {name: entries[-MAX_ENDED:] for name, entries in ended.items()}
        else:
            self.tell(entry | ended | {"delay": round(time.monotonic() - arrived, 4)})
            self._missed = {name: [] for name in ended}

    async def close(self) -> None:
        self.closed.set()
        for task in self._tasks:
            task.cancel()
        await self.connection.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)
