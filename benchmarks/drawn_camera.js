// Stands in for the camera with a canvas. One word sweeps to and fro, so its box tells which frame a message is about.
// Another comes and goes. The page draws each message as it arrives.

const [STEP, SWEEP, SETTLING] = [10, 80, 150]; // px a frame, frames each way, and frames before it starts
const canvas = Object.assign(document.createElement("canvas"), { width: 1280, height: 720 });
const pen = canvas.getContext("2d", { alpha: false });
const measured = (window.measured = { arrivals: [], delays: [], lags: [], waits: [] });
let [frame, recent, inset, appeared] = [0, [], 0, null];

function paint() {
  const moved = Math.max(frame++ - SETTLING, 0);
  const x = 60 + STEP * (SWEEP - Math.abs((moved % (2 * SWEEP)) - SWEEP));
  pen.fillStyle = "#24466e";
  pen.fillRect(0, 0, 1280, 720);
  pen.fillStyle = "white";
  pen.font = "48px sans-serif";
  pen.fillText("Harbour", x, 200);
  if (moved % 47 >= 25) pen.fillText(`Gate${Math.floor(moved / 47)}`, 100 + ((moved - (moved % 47)) % 900), 560);
  if (moved % 47 === 25) appeared = performance.now();
  recent = moved % SWEEP ? [...recent, { x, time: performance.now() }] : [];
}

function note({ data }) {
  const [message, now] = [JSON.parse(data), performance.now()];
  const sweeping = message.words?.find(({ box }) => box[1] < 300);
  if (frame < SETTLING) return sweeping && (inset = sweeping.box[0] - 60);
  measured.size = `${message.width}x${message.height}`;
  measured.arrivals.push(now);
  measured.delays.push(message.delay);
  const drawn = sweeping && recent.length > 15 && recent.find(({ x }) => Math.abs(sweeping.box[0] - inset - x) <= STEP / 2);
  if (drawn) measured.lags.push(now - drawn.time);
  if (appeared && message.words.some(({ box }) => box[1] > 300)) {
    measured.waits.push(now - appeared);
    appeared = null;
  }
}

navigator.mediaDevices.getUserMedia = async () => {
  const began = performance.now();
  const tick = () => {
    paint();
    setTimeout(tick, began + (frame * 1000) / 30 - performance.now());
  };
  tick();
  return canvas.captureStream();
};
const create = RTCPeerConnection.prototype.createDataChannel;
RTCPeerConnection.prototype.createDataChannel = function (...given) {
  const channel = create.apply(this, given);
  channel.addEventListener("message", note);
  return channel;
};
