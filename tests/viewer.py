"""A client of the live server."""

import asyncio
import json

from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription

SDP = {"Content-Type": "application/sdp"}


class Client:
    def __init__(self, http, camera=None, channel=True):
        self.http, self.path = http, "/whip" if camera else "/whep"
        self.peer, self.messages = RTCPeerConnection(RTCConfiguration([])), asyncio.Queue()
        self.video = self.peer.addTransceiver(camera or "video", "sendonly" if camera else "recvonly")
        if channel:
            self.peer.createDataChannel("words").on("message", lambda text: self.messages.put_nowait(json.loads(text)))

    async def offer(self):
        await self.peer.setLocalDescription(await self.peer.createOffer())
        return self.peer.localDescription.sdp

    async def __aenter__(self):
        reply = await self.http.post(self.path, data=await self.offer(), headers=SDP)
        assert reply.status == 201, await reply.text()
        self.location = reply.headers["Location"]
        await self.peer.setRemoteDescription(RTCSessionDescription(await reply.text(), "answer"))
        return self

    async def __aexit__(self, *_):
        await self.peer.close()

    async def message(self, wanted=lambda message: len(message.get("words", ())) == 4):
        while not wanted(message := await self.messages.get()):
            pass
        return message
