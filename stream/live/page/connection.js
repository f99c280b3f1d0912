// One WHIP or WHEP connection, with its data channel.

const token = new URLSearchParams(location.search).get("token");
const GATHERING_MS = 1500;
const SILENCE_MS = 2500;

function request(path, options = {}) {
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  return fetch(path, { ...options, headers });
}

/** The server said no, and would say so again. */
export class Refusal extends Error {}

async function bodyOf(reply) {
  const body = await reply.text();
  if (!reply.ok) throw reply.status < 500 ? new Refusal(body) : new Error(body);
  return body;
}

/** What can be watched and sent. */
export async function serverInfo() {
  return JSON.parse(await bodyOf(await request("/info")));
}

export class Connection {
  /** `on` has `message`, `track` and `lost`. */
  constructor(on) {
    this.on = on;
  }

  get isOpen() {
    return this.peer?.connectionState === "connected";
  }

  prepare(iceServers, camera) {
    const { on } = this;
    this.peer = new RTCPeerConnection({ iceServers, bundlePolicy: "max-bundle" });
    this.path = camera ? "/whip" : "/whep";
    this.video = this.peer.addTransceiver(camera ?? "video", { direction: camera ? "sendonly" : "recvonly" });
    const channel = this.peer.createDataChannel("words");
    channel.onmessage = ({ data }) => on.message(JSON.parse(data));
    channel.onclose = () => this.closed || on.lost();
    this.peer.ontrack = ({ track }) => on.track(track);
    this.peer.onconnectionstatechange = () => {
      clearTimeout(this.silence);
      const wait = { failed: 0, disconnected: SILENCE_MS }[this.peer.connectionState];
      if (wait !== undefined) this.silence = setTimeout(on.lost, wait);
    };
  }

  /** With a `camera` track it sends; without, it receives. */
  async open(iceServers, camera) {
    this.prepare(iceServers, camera);
    const { peer, video } = this;
    await peer.setLocalDescription();
    await new Promise((gathered) => {
      peer.onicegatheringstatechange = () => peer.iceGatheringState === "complete" && gathered();
      setTimeout(gathered, peer.getConfiguration().iceServers.length ? GATHERING_MS : 200);
    });
    const headers = { "Content-Type": "application/sdp" };
    const reply = await request(this.path, { method: "POST", headers, body: peer.localDescription.sdp });
    const body = await bodyOf(reply);
    this.location = reply.headers.get("Location");
    if (this.closed) return this.close();
    await peer.setRemoteDescription({ type: "answer", sdp: body });
    if (video.sender.track) {
      // Small print matters more than smooth motion.
      await video.sender.setParameters({ ...video.sender.getParameters(), degradationPreference: "maintain-resolution" });
    }
  }

  /** The seconds that a frame spends in this browser's codec and buffers, and on the network. */
  async transitSeconds() {
    let seconds = 0;
    for (const now of (await this.peer?.getStats())?.values() ?? []) {
      const mean = (total, count) => (now[total] - (this.stats?.[total] ?? 0)) / (now[count] - (this.stats?.[count] ?? 0)) || 0;
      if (now.type === "candidate-pair" && now.nominated) seconds += now.currentRoundTripTime ?? 0;
      if (now.type === "outbound-rtp") seconds += mean("totalEncodeTime", "framesEncoded") + mean("totalPacketSendDelay", "packetsSent");
      if (now.type === "inbound-rtp") seconds += mean("totalDecodeTime", "framesDecoded") + mean("jitterBufferDelay", "jitterBufferEmittedCount");
      if (now.type === "outbound-rtp" || now.type === "inbound-rtp") this.stats = now;
    }
    return seconds;
  }

  /** The server is told first: once it has seen the connection close, it no longer knows the address. */
  async close({ isLost = false } = {}) {
    const { location } = this;
    [this.closed, this.location] = [true, null];
    clearTimeout(this.silence);
    if (location && !isLost) {
      await request(location, { method: "DELETE", keepalive: true, signal: AbortSignal.timeout(SILENCE_MS) }).catch(() => {});
    }
    this.peer?.close();
  }
}
