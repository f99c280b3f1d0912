// The controls, and what happens between Start and Stop.

import { Connection, Refusal, request } from "./connection.js";
import { Matcher } from "./matching.js";
import { draw } from "./overlay.js";
import { Recording } from "./recording.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const SCREEN = "screen";
const NOTHING = { width: 1, height: 1, words: [] };
const MAX_AHEAD = 0.15; // seconds: further on, a guess is worse than a late box
const CAMERA_ERRORS = {
  NotAllowedError: "The browser was not allowed to use the camera or the screen. Allow it beside the address bar, then press Start.",
  NotFoundError: "No camera was found. Connect one, or share a screen.",
  NotReadableError: "The camera could not be opened. Another program may be using it.",
  OverconstrainedError: "That camera is no longer there. Choose another.",
};

const recording = new Recording();
let info, camera, connection, matcher, retry;
let running = false;
let failures = 0;
let shown = NOTHING; // the message to draw
let arrivals = []; // how late each recent message was, but for a constant
let transit = 0;
let frames = 0;

function show(state, tone, notice = "") {
  ui.state.textContent = state;
  ui.state.dataset.tone = tone;
  ui.notice.textContent = notice;
  ui.notice.hidden = !notice;
}

/** Seconds from a camera frame's capture until now. The least late of the recent messages had only the usual way. */
function ageOf(message) {
  const usual = transit + Math.min(...arrivals.map(({ delay }) => delay));
  return performance.now() / 1000 - message.time - Math.min(...arrivals.map(({ late }) => late)) + usual;
}

function redraw() {
  const words = shown.words.filter((word) => word.score >= ui.score.valueAsNumber);
  const ahead = camera && words.length ? Math.min(ageOf(shown), MAX_AHEAD) : 0;
  draw(ui.boxes, { ...shown, words }, { ahead, ids: ui.ids.checked });
  ui.count.textContent = shown === NOTHING ? "-" : words.length;
}

function onVideoFrame(_, { rtpTimestamp }) {
  ui.video.requestVideoFrameCallback(onVideoFrame);
  if (!camera && connection) {
    frames += 1;
    shown = matcher.find(rtpTimestamp) ?? shown;
  }
  redraw();
}

function onMessage(message) {
  if (message.status === "refused") return stop(message.reason);
  if (message.status === "reconnecting") {
    shown = NOTHING;
    redraw();
    return show("Source lost", "busy", `The source was lost (${message.reason}). The server is trying to reopen it.`);
  }
  if (ui.state.dataset.tone !== "good") show("Live", "good");
  if (message.status) return;
  failures = 0;
  recording.add(message);
  ui.download.disabled = false;
  if (recording.full) ui.download.textContent = "Download tracks (full)";
  arrivals = [...arrivals.slice(-59), { late: performance.now() / 1000 - message.time, delay: message.delay }];
  if (!camera) return matcher.add(message);
  frames += 1;
  shown = message;
  redraw();
}

function disconnect() {
  clearTimeout(retry);
  connection?.close();
  connection = null;
  shown = NOTHING;
  redraw();
}

function reconnect(reason = "The connection to the server was lost.") {
  disconnect();
  show("Reconnecting", "busy", `${reason} Trying again…`);
  retry = setTimeout(connect, Math.min(500 * 2 ** failures++, 5000));
}

async function connect() {
  disconnect();
  [matcher, arrivals] = [new Matcher(), []];
  recording.startConnection();
  const own = (connection = new Connection(info.iceServers, camera, {
    message: (message) => connection === own && onMessage(message), // one may still come after Stop
    track: (track) => (ui.video.srcObject = new MediaStream([track])),
    lost: () => connection === own && reconnect(),
  }));
  try {
    await own.open();
  } catch (error) {
    if (connection !== own) return;
    if (error instanceof Refusal) stop(error.message);
    else reconnect(error instanceof TypeError ? "The server cannot be reached." : error.message);
  }
}

async function listCameras() {
  const chosen = camera && ui.device.value !== SCREEN ? camera.getSettings().deviceId : ui.device.value;
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  const options = cameras.map(({ label, deviceId }, index) => new Option(label || `Camera ${index + 1}`, deviceId));
  if (navigator.mediaDevices.getDisplayMedia) options.push(new Option("Share a screen", SCREEN));
  ui.device.replaceChildren(...options);
  if (options.some(({ value }) => value === chosen)) ui.device.value = chosen;
}

async function openCamera() {
  const id = ui.device.value;
  const wanted = { width: { ideal: 1280 }, height: { ideal: 720 }, frameRate: { ideal: 30 } };
  const stream = await (id === SCREEN
    ? navigator.mediaDevices.getDisplayMedia({ video: { width: { max: 2560 }, height: { max: 2560 } } })
    : navigator.mediaDevices.getUserMedia({ video: { ...wanted, ...(id ? { deviceId: { exact: id } } : { facingMode: "environment" }) } }));
  const [track] = stream.getVideoTracks();
  if (!running || camera) return track.stop();
  camera = track;
  camera.onended = () => stop("The camera or the shared screen has stopped.");
  ui.video.srcObject = stream;
  await listCameras();
}

async function start() {
  [running, failures, ui.toggle.textContent] = [true, 0, "Stop"];
  show("Connecting", "busy");
  try {
    if (info.mode === "send") await openCamera();
  } catch (error) {
    return stop(CAMERA_ERRORS[error.name] ?? `The camera could not be started: ${error.message}`);
  }
  if (running) await connect();
}

function stop(notice = "Press Start to go on.") {
  [running, ui.toggle.textContent, ui.video.srcObject] = [false, "Start", null];
  camera?.stop();
  camera = null;
  disconnect();
  show("Stopped", "", notice);
}

let counted = performance.now();
async function measure() {
  const seconds = (performance.now() - counted) / 1000;
  const live = connection && shown !== NOTHING;
  ui.rate.textContent = live ? `${Math.round(frames / seconds)} fps` : "-";
  [frames, counted] = [0, performance.now()];
  const delay = live && (camera ? transit + arrivals.at(-1).late - Math.min(...arrivals.map(({ late }) => late)) : transit);
  ui.delay.textContent = live ? `${Math.round(1000 * (delay + shown.delay))} ms` : "-";
  transit = (await connection?.transitSeconds().catch(() => 0)) ?? 0;
}

function download() {
  const link = Object.assign(document.createElement("a"), { download: "live.tracks.json" });
  link.href = URL.createObjectURL(recording.file(info.head));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

ui.toggle.onclick = () => (running ? stop() : start());
ui.device.onchange = () => running && (stop(), start());
ui.download.onclick = download;
ui.ids.onchange = redraw;
ui.score.oninput = () => {
  ui["score-value"].textContent = ui.score.valueAsNumber.toFixed(2);
  redraw();
};
// The server keeps to a connection's first size, so a phone that is turned needs a new one.
ui.video.onresize = () => {
  const change = (ui.video.videoWidth / ui.video.videoHeight) * (shown.height / shown.width);
  if (camera && shown !== NOTHING && Math.abs(change - 1) > 0.02) connect();
};
new ResizeObserver(redraw).observe(ui.boxes);
addEventListener("pagehide", () => stop());
ui.video.requestVideoFrameCallback(onVideoFrame);
setInterval(measure, 1000);

try {
  info = await (await request("/info")).json();
  ui.score.min = ui.score.value = info.head.settings.min_score;
  ui.score.oninput();
  ui.toggle.disabled = false;
  if (info.mode === "watch") {
    ui.source.textContent = info.head.video.source;
    await start();
  } else {
    ui.device.hidden = false;
    show("Stopped", "", "Choose a camera or a screen, and press Start. The video goes only to this server.");
    navigator.mediaDevices.ondevicechange = listCameras;
    await listCameras();
  }
} catch {
  show("Stopped", "", "The server cannot be reached. Reload this page once it is running.");
}
