// The cameras and screens that this browser can send.

const SCREEN = "screen";
const ERRORS = {
  NotAllowedError: "The browser was not allowed to use the camera or the screen. Allow it beside the address bar, then press Start.",
  NotFoundError: "No camera was found. Connect one, or share a screen.",
  NotReadableError: "The camera could not be opened. Another program may be using it.",
  OverconstrainedError: "That camera is no longer there. Choose another.",
};

export async function cameraOptions() {
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  const options = cameras.map(({ label, deviceId }, index) => new Option(label || `Camera ${index + 1}`, deviceId));
  return navigator.mediaDevices.getDisplayMedia ? [...options, new Option("Share a screen", SCREEN)] : options;
}

/** Its video track, and its id, which is known only once the user has allowed it. An error's message is for the user. */
export async function openCamera(id) {
  const wanted = { width: { ideal: 1280 }, height: { ideal: 720 }, frameRate: { ideal: 30 } };
  try {
    const stream = await (id === SCREEN
      ? navigator.mediaDevices.getDisplayMedia({ video: { width: { max: 2560 }, height: { max: 2560 } } })
      : navigator.mediaDevices.getUserMedia({ video: { ...wanted, ...(id ? { deviceId: { exact: id } } : { facingMode: "environment" }) } }));
    const [track] = stream.getVideoTracks();
    return [track, id === SCREEN ? id : track.getSettings().deviceId];
  } catch (error) {
    throw new Error(ERRORS[error.name] ?? `The camera could not be started: ${error.message}`);
  }
}
