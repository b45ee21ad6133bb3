// Turns a canvas's events into the sandbox's. One finger is the left button; two slide the camera, and pinch to zoom.

const zoomPerNotch = 0.88; // As the sandbox's own wheel has it.
// The buttons of a standard gamepad, in the order of sandbox::Key.
const padButtons = [0, 1, 2, 3, 4, 5, 8, 9, 14, 15, 12, 13];

export class Input {
  events = [];
  #canvas;
  #density;
  #held = new Set();
  #fingers = new Map();
  #spread = 0;
  #hadPad = false;

  // `density` gives the picture's pixels in one of the page's.
  constructor(canvas, density) {
    this.#canvas = canvas;
    this.#density = density;
    for (const kind of ["pointerdown", "pointermove", "pointerup", "pointercancel"])
      canvas.addEventListener(kind, (event) => (event.pointerType === "touch" ? this.#touch(event) : this.#mouse(event)));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    for (const kind of ["keydown", "keyup"]) addEventListener(kind, (event) => this.#key(event));

    // A key that comes up in another window is never reported.
    addEventListener("blur", () => this.#held.forEach((code) => this.#press(code, false)));
  }

  // All that has happened since the last call.
  take() {
    this.#pollPad();
    return this.events.splice(0);
  }

  #press(code, down) {
    if (this.#held.has(code) === down) return;
    down ? this.#held.add(code) : this.#held.delete(code);
    this.events.push(["key", code, down]);
  }

  #pointAt(x, y) {
    this.events.push(["pointer", x * this.#density(), y * this.#density()]);
  }

  #mouse(event) {
    if (event.type === "pointerdown") this.#canvas.setPointerCapture(event.pointerId);
    this.#pointAt(event.clientX, event.clientY);
    for (const button of [0, 1, 2]) this.#press(`Mouse${button}`, (event.buttons & (1 << button)) !== 0);
  }

  #touch(event) {
    if (event.type === "pointerdown" || event.type === "pointermove")
      this.#fingers.set(event.pointerId, [event.clientX, event.clientY]);
    else this.#fingers.delete(event.pointerId);

    // When a finger comes or goes the pointer jumps, so no button may be down.
    const changed = event.type !== "pointermove";
    if (changed && this.#fingers.size === 2) this.#press("Mouse2", true); // So that the first finger was no tap.
    if (changed) for (const code of ["Mouse0", "Mouse2"]) this.#press(code, false);
    const [first, second] = this.#fingers.values();
    if (!first) return this.#pointAt(-1000, -1000); // So that nothing stays hovered.
    if (!second) {
      this.#pointAt(...first);
      if (event.type === "pointerdown") this.#press("Mouse0", true);
      return;
    }

    const spread = Math.max(Math.hypot(first[0] - second[0], first[1] - second[1]), 1);
    this.#pointAt((first[0] + second[0]) / 2, (first[1] + second[1]) / 2);
    if (changed) this.#press("Mouse2", true);
    else this.events.push(["scroll", Math.log(this.#spread / spread) / Math.log(zoomPerNotch)]);
    this.#spread = spread;
  }

  #wheel(event) {
    event.preventDefault();
    const perNotch = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3;
    this.events.push(["scroll", -event.deltaY / perNotch]);
  }

  // The browser keeps its own shortcuts.
  #key(event) {
    const down = event.type === "keydown";
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    if (["F5", "F11", "F12"].includes(event.code) || (down && event.metaKey)) return;
    if (!chord) event.preventDefault();

    this.#press(event.code, down);
    if (down && !chord && [...event.key].length === 1) this.events.push(["text", event.key.codePointAt(0)]);
  }

  // One that was unplugged is reported once more, at rest.
  #pollPad() {
    const pad = navigator.getGamepads?.().find((each) => each?.mapping === "standard");
    if (!pad && !this.#hadPad) return;
    this.#hadPad = Boolean(pad);

    const [leftX, leftY, rightX, rightY] = pad?.axes ?? [0, 0, 0, 0];
    const triggers = [6, 7].map((button) => pad?.buttons[button].value ?? 0);
    this.events.push(["sticks", leftX, -leftY, rightX, -rightY, ...triggers]);
    padButtons.forEach((button, place) => this.#press(`Pad${place}`, pad?.buttons[button].pressed ?? false));
  }
}
