// One of the player's views: a still Plotly figure, and the moving parts on a canvas above it.
// A stroke is {colour, points, width} for a line or {colour, points, radius} for dots.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": "in", "=": "in", "-": "out", 0: "reset" };

const section = (name) =>
  `<section data-view="${name}" tabindex="0"><header><h3></h3><p></p></header>
     <div class="stage"><div class="plot"></div><canvas></canvas></div></section>`;

class View {
  constructor(section) {
    this.section = section;
    this.plot = section.querySelector(".plot");
    this.canvas = section.querySelector("canvas");
    this.traces = [];
    section.onpointerdown = () => section.focus({ preventScroll: true, focusVisible: false });
    section.onkeydown = (event) => {
      const arrow = event.shiftKey && ARROWS[event.key];
      const zoom = ZOOMS[event.key];
      if (!(arrow || zoom) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      if (cameraOf(this.plot)) this.moveCamera(arrow || [0, 0], zoom);
      else if (arrow) this.onArrow?.(arrow);
      // Only a zoom that is made through Plotly's own controls outlasts the next drawing.
      else this.plot.querySelector(`.modebar-btn[data-attr=zoom][data-val=${zoom}]`)?.click();
    };
  }

  /** Go round the scene's centre, or towards it. */
  moveCamera([right, up], zoom) {
    const { eye, center } = cameraOf(this.plot);
    const [x, y, z] = ["x", "y", "z"].map((axis) => eye[axis] - center[axis]);
    const distance = Math.hypot(x, y, z) * ({ in: 0.8, out: 1.25 }[zoom] ?? 1);
    const round = Math.atan2(y, x) + 0.15 * right;
    const tilt = Math.max(-1.5, Math.min(1.5, Math.atan2(z, Math.hypot(x, y)) + 0.1 * up));
    const moved = {
      x: center.x + distance * Math.cos(tilt) * Math.cos(round),
      y: center.y + distance * Math.cos(tilt) * Math.sin(round),
      z: center.z + distance * Math.sin(tilt),
    };
    const camera = zoom === "reset" ? structuredClone(this.figure.layout.scene.camera) : { eye: moved, center };
    Plotly.relayout(this.plot, { "scene.camera": camera });
  }

  /** Take new content. Returns whether the figure must be drawn again. */
  load({ title, note, figure }) {
    this.section.querySelector("h3").textContent = this.section.ariaLabel = title;
    const caption = this.section.querySelector("p");
    caption.textContent = caption.title = note;
    const source = JSON.stringify(figure);
    const changed = source !== this.source;
    if (changed) Object.assign(this, { figure, source });
    return changed || this.look !== this.currentLook();
  }

  currentLook() {
    const style = getComputedStyle(this.plot);
    return style.color + style.fontSize;
  }

  draw(traces = this.traces) {
    this.traces = traces;
    this.look = this.currentLook();
    return linreg.draw(this.plot, this.figure, traces);
  }

  /** Paint the strokes, unless neither the `moment` nor the axes have changed. */
  paint(moment, strokes) {
    const projection = projectionOf(this.plot);
    const key = `${moment} ${projection?.key} ${devicePixelRatio}`;
    if (!projection || key === this.painted) return;
    this.painted = key;
    const { canvas, plot } = this;
    const [width, height] = [plot.offsetWidth, plot.offsetHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.save();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.beginPath();
    pen.rect(...projection.clip);
    pen.clip();
    for (const stroke of strokes()) {
      const pixels = stroke.points.map((point) => projection.toPixel(...point));
      pen.strokeStyle = pen.fillStyle = stroke.colour;
      (stroke.radius ? paintDots : paintLine)(pen, pixels, stroke);
    }
    pen.restore();
  }
}

function paintLine(pen, pixels, { width }) {
  pen.lineWidth = width;
  pen.lineJoin = "bevel";
  pen.beginPath();
  let last = null;
  pixels.forEach((pixel, i) => {
    const tiny = pixel && last && Math.abs(pixel[0] - last[0]) + Math.abs(pixel[1] - last[1]) < 1.5;
    if (tiny && i < pixels.length - 1) return;
    if (pixel) pen[last ? "lineTo" : "moveTo"](...pixel);
    last = pixel;
  });
  pen.stroke();
}

function paintDots(pen, pixels, { radius }) {
  pen.globalAlpha = radius > 4 ? 1 : 0.65;
  pen.strokeStyle = "white";
  pen.lineWidth = 1.5;
  for (const pixel of pixels.filter(Boolean)) {
    pen.beginPath();
    pen.arc(...pixel, radius, 0, 2 * Math.PI);
    pen.fill();
    if (radius > 4) pen.stroke();
  }
  pen.globalAlpha = 1;
}

/** A stroke as a real trace, which can be hovered over and is part of an exported picture. */
function asTrace({ colour, points, width, radius }, { xaxis, scene }) {
  const [x, y, z] = [0, 1, 2].map((i) => points.map((point) => point[i]));
  const dated = xaxis?.type === "date";
  return {
    type: scene ? "scatter3d" : "scatter",
    mode: radius ? "markers" : "lines",
    x: dated ? x.map((ms) => new Date(ms).toISOString()) : x,
    y,
    ...(scene && { z }),
    line: { color: colour, width },
    marker: { color: colour, size: (scene ? 1 : 1.6) * (radius ?? 1), opacity: radius > 4 ? 1 : 0.3 },
    hoverinfo: scene ? "x+y+z" : "x+y",
    showlegend: false,
  };
}
