"""One WebRTC connection, from its offer to its end."""

import asyncio
import re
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
from aiortc.sdp import SessionDescription

from stream.exports.entries import Entry, frame_entry
from stream.results import FrameResult

CONNECT_SECONDS = 10
MAX_BUFFERED = 200_000  # bytes of messages that a client has yet to take; above this, it misses frames
MAX_ENDED = 5000  # summaries kept for such a client
MAX_SECTIONS, MAX_CANDIDATES = 4, 60
# Names in .local would stall the answer for a second. The client's own checks show us its address anyway.
_UNHELPFUL = re.compile(r"^a=(candidate:.* \S+\.local .*|end-of-candidates.*)\n", re.MULTILINE)


class BadOffer(Exception):
    """The message is for the client."""


def live_entry(result: FrameResult, size: tuple[int, int]) -> Entry:
    """Its words are encoded already, to spare the event loop."""
    entry, velocities = frame_entry(result), result.words.velocities.round(1).tolist()
    words = [word | {"velocity": v} for word, v in zip(entry["words"], velocities, strict=True)]
    return entry | {"words": orjson.Fragment(orjson.dumps(words)), "width": size[0], "height": size[1]}


class Peer:
    def __init__(self, offer: str, ice_servers: list[RTCIceServer], *, sends: bool) -> None:
        """A client that `sends` gives us video; any other takes it."""
        self._offer, self.sends = _UNHELPFUL.sub("", offer), sends
        self.has_channel = self._check_offer()
        self.id, self.closed = secrets.token_urlsafe(16), asyncio.Event()
        self.connection = RTCPeerConnection(RTCConfiguration(ice_servers))  # an empty list means no STUN
        self.greeting: Callable[[], Entry | None] = lambda: None
        self._channel: RTCDataChannel | None = None
        self._ended: list[Entry] = []
        self._tasks: list[asyncio.Task[None]] = []
        self.connection.on("datachannel", self._take_channel)
        self.connection.on("connectionstatechange", self._watch_state)

    def _check_offer(self) -> bool:
        try:
            media = SessionDescription.parse(self._offer).media
        except Exception as error:  # the parser raises whatever it trips over
            raise BadOffer("The body is not an SDP offer.") from error
        videos = [section for section in media if section.kind == "video"]
        if len(videos) != 1 or videos[0].direction not in (None, "sendrecv", "sendonly" if self.sends else "recvonly"):
            raise BadOffer(f"The offer must {'send' if self.sends else 'receive'} one video track.")
        if len(media) > MAX_SECTIONS or any(len(section.ice_candidates) > MAX_CANDIDATES for section in media):
            raise BadOffer(f"An offer may have {MAX_SECTIONS} media sections, with {MAX_CANDIDATES} candidates each.")
        if not (videos[0].dtls and videos[0].dtls.fingerprints and videos[0].ice and videos[0].ice.password):
            raise BadOffer("The offer lacks its fingerprint or its ICE password.")
        codecs = {codec.mimeType.lower() for codec in videos[0].rtp.codecs}
        if not codecs & ({"video/h264", "video/vp8"} if self.sends else {"video/h264"}):
            raise BadOffer(f"The offer must include H.264{' or VP8' * self.sends}.")
        self._has_h264 = "video/h264" in codecs
        return any(section.kind == "application" for section in media)

    async def answer(self, track: MediaStreamTrack | None) -> str:
        transceiver = self.connection.addTransceiver(track or "video", "sendonly" if track else "recvonly")
        wanted = "video/H264" if self._has_h264 else "video/VP8", "video/rtx"
        known = RTCRtpReceiver.getCapabilities("video")
        assert known
        transceiver.setCodecPreferences([c for c in known.codecs if c.mimeType in wanted])
        try:
            await self.connection.setRemoteDescription(RTCSessionDescription(self._offer, "offer"))
            await self.connection.setLocalDescription(await self.connection.createAnswer())
        except Exception as error:  # as above
            raise BadOffer(f"The offer cannot be used: {error}") from error
        self.run(self._await_connection())
        # Or Chromium starts a camera at 270p, and after a still scene keeps to aiortc's estimate of 30 kb/s.
        return re.sub(
            r"(a=fmtp:\d+ .*packetization-mode[^\r]*)",
            r"\1;x-google-start-bitrate=2500;x-google-min-bitrate=1500",
            self.connection.localDescription.sdp,
        )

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
        """A client that falls behind misses frames, but still learns which tracks ended in them.

        The frame `arrived` at that time of `time.monotonic`.
        """
        if not self._channel or self._channel.readyState != "open":
            return
        if self._channel.bufferedAmount > MAX_BUFFERED:
            self._ended = (self._ended + entry["ended"])[-MAX_ENDED:]
        else:
            self.tell(entry | {"ended": self._ended + entry["ended"], "delay": round(time.monotonic() - arrived, 4)})
            self._ended = []

    async def close(self) -> None:
        self.closed.set()
        for task in self._tasks:
            task.cancel()
        await self.connection.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)
