"""A client's SDP offer, checked and put into a form that aiortc takes."""

import re

from aiortc.sdp import SessionDescription

MAX_SECTIONS, MAX_CANDIDATES = 4, 60
BASELINE = "42e01f"
# Names in .local would stall the answer for a second. The client's own checks show us its address anyway.
_UNHELPFUL = re.compile(r"^a=(candidate:.* \S+\.local .*|end-of-candidates.*)\n", re.MULTILINE)
_PROFILE = re.compile(r"(a=fmtp:(\d+) .*profile-level-id=)([0-9a-f]{6})", re.IGNORECASE)


class BadOffer(Exception):
    """The message is for the client."""


class Offer:
    def __init__(self, sdp: str, *, sends: bool) -> None:
        """A client that `sends` gives us video; any other takes it."""
        self.sdp, self.sends = _UNHELPFUL.sub("", sdp), sends
        try:
            media = SessionDescription.parse(self.sdp).media
        except Exception as error:  # the parser raises whatever it trips over
            raise BadOffer("The body is not an SDP offer.") from error
        videos = [section for section in media if section.kind == "video"]
        if len(videos) != 1 or videos[0].direction not in (None, "sendrecv", "sendonly" if sends else "recvonly"):
            raise BadOffer(f"The offer must {'send' if sends else 'receive'} one video track.")
        if len(media) > MAX_SECTIONS or any(len(section.ice_candidates) > MAX_CANDIDATES for section in media):
            raise BadOffer(f"An offer may have {MAX_SECTIONS} media sections, with {MAX_CANDIDATES} candidates each.")
        if not (videos[0].dtls and videos[0].dtls.fingerprints and videos[0].ice and videos[0].ice.password):
            raise BadOffer("The offer lacks its fingerprint or its ICE password.")
        self.has_channel = any(section.kind == "application" for section in media)
        # What a viewer is sent.
        has_baseline = any(
            str(codec.parameters.get("profile-level-id")).startswith("42")
            and codec.parameters.get("packetization-mode") == "1"
            for codec in videos[0].rtp.codecs
        )
        self.codec = "video/H264" if has_baseline else "video/VP8"

        # aiortc agrees only to H.264's baseline profiles, though its decoder takes them all.
        self._profiles = {payload_type: profile for _, payload_type, profile in _PROFILE.findall(self.sdp)}
        if sends and not any(profile.startswith("42") for profile in self._profiles.values()):
            self.sdp = _PROFILE.sub(rf"\g<1>{BASELINE}", self.sdp)

    def answered(self, answer: str) -> str:
        """aiortc's answer as the client is to get it, if that has agreed to any video."""
        if re.search(r"^m=video 0 ", answer, re.MULTILINE):
            profile = "" if self.sends else "baseline "
            raise BadOffer(f"The offer must include {profile}H.264 with packetization-mode=1, or VP8.")
        if self.sends:
            answer = _PROFILE.sub(lambda line: line[1] + self._profiles.get(line[2], str(line[3])), answer)
        # Or Chromium starts a camera at 270p, and after a still scene keeps to aiortc's estimate of 30 kb/s.
        rates = ";x-google-start-bitrate=2500;x-google-min-bitrate=1500"
        return re.sub(r"a=fmtp:\d+ .*packetization-mode[^\r]*", rf"\g<0>{rates}", answer)
