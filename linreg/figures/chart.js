// Draws the figures that Python makes. These scripts are joined into one; see assets.py.

const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: "reset",
  modeBarButtonsToRemove: ["autoScale2d", "resetCameraLastSave3d"],
};

/** Draw or update a figure in the page's own font and colour. Zoom and camera survive. */
linreg.draw = (plot, figure, extra = []) => {
  const style = getComputedStyle(plot);
  const layout = structuredClone(figure.layout);
  layout.font = { color: style.color, family: style.fontFamily, size: parseFloat(style.fontSize) };
  const title = { standoff: 6, font: { size: layout.font.size } };
  const axis = { ...layout.template.layout.xaxis, title };
  const scene = { xaxis: { title }, yaxis: { title }, zaxis: { title } };
  Object.assign(layout.template.layout, { xaxis: axis, yaxis: axis, scene });
  layout.uirevision ??= JSON.stringify([layout.xaxis, layout.yaxis]);
  layout.selectionrevision = JSON.stringify(figure.data.map((trace) => trace.customdata));
  if (layout.scene) layout.scene.camera = cameraOf(plot) ?? layout.scene.camera;
  followSize(plot);
  return Plotly.react(plot, [...figure.data, ...extra], layout, { ...CONFIG, ...figure.config });
};

linreg.discard = (plot) => {
  plot.sizeObserver?.disconnect();
  Plotly.purge(plot);
};

function followSize(plot) {
  if (plot.sizeObserver) return;
  plot.sizeObserver = new ResizeObserver(() => {
    if (!plot.offsetWidth || !isStale(plot)) return;
    // Resizing would put the camera back where it was last drawn.
    const camera = cameraOf(plot);
    Plotly.relayout(plot, { autosize: true, ...(camera && { "scene.camera": camera }) });
  });
  plot.sizeObserver.observe(plot);
}

/** Call `report` with where a plot was clicked, unless it proves to be a double click. */
function onPlotClick(plot, report) {
  let waiting;
  // Plotly's own click event needs a hover first, which a tap or a quick click does not give.
  plot.addEventListener("click", (event) => {
    if (!isInPlotArea(event)) return;
    const place = placeOf(plot, event);
    clearTimeout(waiting);
    waiting = setTimeout(() => report(place), 250);
  });
  // The second click is announced after the double click.
  plot.on("plotly_doubleclick", () => setTimeout(() => clearTimeout(waiting)));
}

/** A still chart. It reports the `customdata` of the points that are clicked or selected. */
linreg.Chart = class {
  constructor(root, send) {
    this.plot = root;
    this.send = send;
    root.className = "linreg-chart";
  }

  show({ figure, height, label }) {
    this.plot.style.height = `${height}px`;
    this.plot.setAttribute("role", "figure");
    this.plot.ariaLabel = label;
    // The rest of the page, with the answer in it, is painted first.
    clearTimeout(this.waiting);
    this.waiting = setTimeout(() => linreg.draw(this.plot, figure).then(() => this.listen()), 20);
  }

  listen() {
    if (this.listening) return;
    this.listening = true;
    const report = (event) => {
      const picked = event?.points.map((point) => point.customdata).filter((value) => value != null);
      if (picked?.length) this.send("picked", picked);
    };
    this.plot.on("plotly_click", report);
    this.plot.on("plotly_selected", report);
  }

  destroy() {
    clearTimeout(this.waiting);
    linreg.discard(this.plot);
  }
};
