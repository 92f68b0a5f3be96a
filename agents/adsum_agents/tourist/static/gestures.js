// Turns dragging, pinching, the wheel and keys on an SVG element into moves of its view.

const STRIDE = 60;
const KEYS = {
  ArrowLeft: { dx: STRIDE },
  ArrowRight: { dx: -STRIDE },
  ArrowUp: { dy: STRIDE },
  ArrowDown: { dy: -STRIDE },
  "+": { factor: 2 },
  "=": { factor: 2 },
  "-": { factor: 0.5 },
};

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** Calls `steer` with a `factor` about `x` and `y`, and a shift of `dx` and `dy`, in its units. */
export function gestures(canvas, steer) {
  const held = new Map();
  const on = (type, listener) => canvas.addEventListener(type, listener, { passive: false });

  function point({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      canvas.getScreenCTM().inverse(),
    );
    return { x, y };
  }

  on("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    held.set(event.pointerId, point(event));
  });
  on("pointermove", (event) => {
    const from = held.get(event.pointerId);
    if (!from) return;
    const to = point(event);
    const other = [...held.values()].find((finger) => finger !== from);
    held.set(event.pointerId, to);
    if (other) steer({ ...other, factor: (apart(to, other) || 1) / (apart(from, other) || 1) });
    else steer({ dx: to.x - from.x, dy: to.y - from.y });
  });
  on("lostpointercapture", (event) => held.delete(event.pointerId));
  on("dblclick", (event) => steer({ ...point(event), factor: 2 }));
  on("wheel", (event) => {
    event.preventDefault();
    steer({ ...point(event), factor: 2 ** (-event.deltaY / (event.deltaMode ? 9 : 300)) });
  });
  on("keydown", (event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    steer(KEYS[event.key]);
  });
}
