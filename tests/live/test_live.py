"""The server against aiortc, on loopback alone."""

import asyncio
import functools
import json
import re
import signal
import subprocess
import threading
from contextlib import asynccontextmanager, closing
from itertools import count, islice

import aiohttp
import av
import numpy as np
import psutil
import pytest
from aiortc import VideoStreamTrack
from clips import sign, words_of
from conftest import COMMAND
from viewer import SDP, Client

from stream import follow_live
from stream.live import encoding, server
from stream.live.access import Access
from stream.live.certificate import certificate_in
from stream.live.offers import Offer
from stream.live.peer import MAX_BUFFERED, Peer
from stream.live.server import Settings, running
from stream.live.slot import Slot
from stream.options import Options
from textdet import TextdetError
from textdet.geometry import ious


class SignCamera(VideoStreamTrack):
    async def recv(self):
        pts, base = await self.next_timestamp()
        frame = av.VideoFrame.from_ndarray(sign()[0], "rgb24")
        frame.pts, frame.time_base = pts, base
        return frame


@asynccontextmanager
async def served(source=None, **options):
    async with (
        asyncio.timeout(90),
        running(Settings(source and str(source), port=0), Options(**options), print) as (link, _),
        aiohttp.ClientSession(link) as http,
    ):
        yield http


def in_loop(test):
    return functools.wraps(test)(lambda *arguments, **named: asyncio.run(test(*arguments, **named)))


def on_sign(message, shift=0):
    return np.diag(ious(np.array([word["quad"] for word in message["words"]]), sign(shift)[1])).min() > 0.65


@in_loop
async def test_a_camera_gets_its_words_back():
    async with served(read=True) as http, Client(http, SignCamera()) as client:
        message = await client.message(lambda m: sum("text" in word for word in m["words"]) == 4)
        assert on_sign(message)
        assert [word["text"] for word in message["words"]] == ["Market", "Street", "Open", "daily"]
        assert [line["text"] for line in message["lines"]] == ["Market Street", "Open daily"]
        assert all(word["text_score"] > 0.5 for word in message["words"])
        assert (await http.post("/whep", data="", headers=SDP)).status == 404  # nobody else sees it
        assert message["words"][0]["velocity"] == pytest.approx([0, 0], abs=30)
        assert message.keys() >= {"frame", "time", "keyframe", "searched", "words", "ended"}


@in_loop
async def test_viewers_share_one_looping_source_and_one_without_a_channel_sees_boxes(clip):
    async with served(clip) as http, Client(http) as first, Client(http) as second, Client(http, channel=False) as bare:
        joined = max((await second.message())["frame"], 25)
        message = await first.message(lambda m: m["frame"] > joined and m["frame"] % 25 > 15 and len(m["words"]) == 4)
        assert on_sign(message, message["frame"] % 25)
        same = await second.message(lambda m: m["frame"] >= message["frame"])
        assert same | {"delay": 0} == message | {"delay": 0}

        async def most_colourful(client):
            frames = [(await client.video.receiver.track.recv()).to_ndarray(format="rgb24") for _ in range(25)]
            return max((frame[:140, :, 1] - frame[:140, :, 2].astype(int) > 60).sum() for frame in frames)

        assert await most_colourful(bare) > 50
        assert await most_colourful(first) == 0


def send_with_ffmpeg(address, stopped):
    """FFmpeg's WHIP muxer, with x264's default profile."""
    with av.open(address, "w", "whip") as output:
        video = output.add_stream("libx264", 25, {"tune": "zerolatency", "g": "25"})
        video.cctx.height, video.cctx.width = sign()[0].shape[:2]
        for number in count():
            frame = av.VideoFrame.from_ndarray(sign()[0], "rgb24")
            frame.pts = number
            output.mux(video.encode(frame))
            if stopped.wait(0.04):
                return


@in_loop
async def test_viewers_watch_what_ffmpeg_sends_until_it_stops():
    async with served() as http:
        stopped = threading.Event()
        sending = asyncio.create_task(asyncio.to_thread(send_with_ffmpeg, f"{(await http.get('/')).url}whip", stopped))
        try:
            while not ((await (await http.get("/info")).json())["watch"] or sending.done()):
                await asyncio.sleep(0.1)
            async with Client(http) as viewer:
                assert on_sign(await viewer.message())
                assert (await viewer.video.receiver.track.recv()).width == sign()[0].shape[1]
                stopped.set()
                while viewer.peer.connectionState != "closed":
                    await asyncio.sleep(0.1)
        finally:
            stopped.set()
            await sending


@in_loop
async def test_an_offer_gets_a_codec_that_it_named_or_the_reason():
    async with served() as http:
        offer = await (client := Client(http, SignCamera())).offer()
        await client.peer.close()
        high = re.sub("profile-level-id=42..", "profile-level-id=6400", offer)
        answer = await (await http.post("/whip", data=high, headers=SDP)).text()
        assert "profile-level-id=64" in answer
        assert "profile-level-id=42" not in answer
        one_packet_a_unit = offer.replace("packetization-mode=1", "packetization-mode=0")
        assert "VP8" in await (await http.post("/whip", data=one_packet_a_unit, headers=SDP)).text()
        refusal = await http.post("/whip", data=one_packet_a_unit.replace("VP8", "VP9"), headers=SDP)
        assert (refusal.status, "packetization-mode=1" in await refusal.text()) == (400, True)


@in_loop
async def test_only_a_named_origin_may_connect_and_it_needs_the_token(clip, monkeypatch):
    monkeypatch.setenv("TEXTDET_TOKEN", token := "the-same-on-every-start")
    player = {"Origin": "https://player.example"}
    async with running(Settings(str(clip), port=0, origins=["https://Player.example:443/"]), Options(), print) as run:
        base, given = run[0].split("?token=")
        assert given == token
        async with aiohttp.ClientSession(base) as http:
            assert (await http.options("/whep")).headers["Accept-Post"] == "application/sdp"
            assert (await http.options("/whep", headers={"Origin": "https://other.example"})).status == 403
            asked = await http.options("/whep", headers=player)
            assert (asked.status, asked.headers["Access-Control-Allow-Origin"]) == (200, player["Origin"])
            offer = await (client := Client(http)).offer()
            await client.peer.close()
            assert (await http.post("/whep", data=offer, headers=SDP | player)).status == 401
            reply = await http.post("/whep", data=offer, headers=SDP | player | {"Authorization": f"Bearer {token}"})
            assert (reply.status, "Location" in reply.headers["Access-Control-Expose-Headers"]) == (201, True)


@pytest.mark.parametrize("origin", ["*", "null", "player.example", "https://player.example/page"])
def test_what_is_no_origin_is_refused(origin):
    with pytest.raises(TextdetError, match="allow-origin"):
        Access("127.0.0.1", None, None, [origin])


def test_a_certificate_is_private_and_kept_while_its_names_will_do(tmp_path):
    first = (path := certificate_in(tmp_path, ["box", "192.0.2.1"])).read_bytes()
    assert path.stat().st_mode & 0o077 == 0
    assert certificate_in(tmp_path, ["box"]).read_bytes() == first
    assert certificate_in(tmp_path, ["box", "192.0.2.2"]).read_bytes() != first


@in_loop
async def test_video_does_not_wait_for_detection(clip):
    release = threading.Event()

    class Stuck:
        def detect(self, image):
            release.wait()
            return words_of([])

    async with served(clip, detector=Stuck()) as http, Client(http) as client:
        try:
            for _ in range(20):
                await client.video.receiver.track.recv()
            assert not (await client.message(lambda m: m["frame"] >= 20))["words"]
        finally:
            release.set()


@in_loop
async def test_other_sites_and_bad_offers_are_refused_and_harm_nobody(clip, monkeypatch):
    async with served(clip) as http, Client(http) as watching:
        offer = await (spare := Client(http)).offer()
        await spare.peer.close()
        for status, path, body, headers in [
            (403, "/whep", offer, SDP | {"Origin": "http://elsewhere.example"}),
            (403, "/whep", offer, SDP | {"Origin": "null"}),
            (403, "/whep", offer, SDP | {"Host": "elsewhere.example"}),
            (415, "/whep", offer, {"Content-Type": "text/plain"}),
            (404, "/whip", offer, SDP),
            (413, "/whep", "x" * 70000, SDP),
            (400, "/whep", "", SDP),
            (400, "/whep", b"\xff\x00m=video", SDP),
            (400, "/whep", offer.replace("H264", "H999"), SDP),
            (400, "/whep", offer.replace("recvonly", "sendonly"), SDP),
            (400, "/whep", offer.replace("a=ice-pwd", "a=x"), SDP),
            (400, "/whep", offer.replace("a=fingerprint", "a=x"), SDP),
        ]:
            assert (await http.post(path, data=body, headers=headers)).status == status, (body, headers)
        assert (await http.get("/", headers={"Host": "elsewhere.example"})).status == 403
        monkeypatch.setattr(server, "MAX_VIEWERS", 1)
        assert (await http.post("/whep", data=offer, headers=SDP)).status == 503
        later = (await watching.message())["frame"] + 30
        assert await watching.message(lambda m: m["frame"] > later)


@in_loop
async def test_connections_that_end_or_never_begin_are_freed(monkeypatch):
    def held():
        return len(psutil.Process().net_connections("udp")), sum(
            "textdet-camera" in t.name for t in threading.enumerate()
        )

    monkeypatch.setattr("stream.live.peer.CONNECT_SECONDS", 2)
    async with served() as http:
        before = held()
        async with Client(http, SignCamera()) as client:
            await client.message()
            assert {c.laddr.ip for c in psutil.Process().net_connections("udp")} == {"127.0.0.1"}
            assert (await http.delete(client.location)).status == 200
        offer = await (silent := Client(http, SignCamera())).offer()
        assert (await http.post("/whip", data=offer, headers=SDP)).status == 201
        await silent.peer.close()
        while held() != before:
            await asyncio.sleep(0.1)


@in_loop
async def test_frames_over_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("stream.live.camera.MAX_PIXELS", 1000)
    async with served() as http, Client(http, SignCamera()) as client:
        assert "over the limit" in (await client.message(lambda m: "status" in m))["reason"]


@in_loop
async def test_a_stalled_viewer_misses_frames_but_no_ended_track():
    class Channel:
        label, readyState, bufferedAmount, sent = "words", "open", MAX_BUFFERED + 1, ()

        def send(self, text):
            self.sent += (json.loads(text),)

    async with served() as http:
        peer = Peer(Offer(await (client := Client(http)).offer(), sends=False), [])
        peer.connection.emit("datachannel", channel := Channel())
        for frame in range(3):
            channel.bufferedAmount *= frame < 2
            peer.send_frame({"frame": frame, "ended": [frame], "ended_lines": [-frame]}, 0)
        assert [(sent["frame"], sent["ended"]) for sent in channel.sent] == [(2, [0, 1, 2])]
        assert channel.sent[0]["ended_lines"] == [0, -1, -2]
        await asyncio.gather(peer.close(), client.peer.close())

    track = encoding.ViewerTrack()
    first = asyncio.create_task(track.recv())
    await asyncio.sleep(0)
    for n in range(100):
        packet = av.Packet(b"x")
        packet.pts, packet.is_keyframe = n, n % 48 == 0
        track.offer(packet)
    assert (await first).pts == 96


def test_a_slot_keeps_only_the_newest():
    with closing(slot := Slot()):
        for item in 1, 2, 3:
            slot.put(item)
    assert list(slot) == [3]


def test_following_from_python(clip):
    with closing(follow_live(clip)) as results:
        seen = list(islice((r for r in islice(results, 2000) if len(r.words) == 4 and r.frame % 25 > 8), 21))
    assert np.median([np.diag(ious(r.words.quads, sign(r.frame % 25)[1])).min() for r in seen]) > 0.65
    # A word that has only just been found has no velocity yet.
    assert np.median([r.words.velocities[:, 0] for r in seen], axis=0) == pytest.approx([25] * 4, abs=10)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@in_loop
async def test_the_command_prints_its_link_and_stops_cleanly(clip, number, monkeypatch):
    monkeypatch.setattr("aioice.ice.get_host_addresses", lambda **_: ["127.0.0.1"])
    command = [COMMAND, "serve", clip, "--port", "0", "--quiet"]
    if number == signal.SIGTERM:  # as a script's background job, which ignores Ctrl-C
        command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            async with asyncio.timeout(60), aiohttp.ClientSession(link) as http, Client(http) as client:
                await client.message()
                process.send_signal(number)
                assert await asyncio.to_thread(process.communicate, timeout=20) == ("", "")
            assert process.returncode == 0
        finally:
            process.kill()
