// The strength slider. Python works out the fit at every strength (strength.py); this only shows one.

const SLIDER_VIEWS = ["contour", "paths", "line", "held"];
const SLIDER_MARKUP = `
  <div class="controls">
    <span>Weaker</span><input type="range" aria-label="Slide the strength" min="0" step="any"><span>Stronger</span>
  </div>
  <div class="readout"><div><b></b><span></span></div></div>
  <div class="views">${SLIDER_VIEWS.map(section).join("")}</div>`;

linreg.Slider = class {
  /** `send("strength", λ)` reports where the slider was let go. */
  constructor(root, send) {
    Object.assign(this, { root, loads: 0 });
    root.className = "linreg-player linreg-slider";
    root.innerHTML = SLIDER_MARKUP;
    this.views = SLIDER_VIEWS.map((name) => new View(root.querySelector(`[data-view=${name}]`)));
    this.input = root.querySelector("input");
    this.input.oninput = () => clearTimeout(this.waiting);
    this.input.onchange = () => {
      this.input.value = Math.round(this.input.value);
      this.waiting = setTimeout(() => {
        this.waiting = null;
        send("strength", this.content.strengths[this.input.value]);
      }, 200);
    };
    const tick = () => {
      this.frame = requestAnimationFrame(tick);
      if (this.content) this.render();
    };
    tick();
  }

  show(content) {
    this.content = content;
    this.loads += 1;
    this.input.max = content.strengths.length - 1;
    if (!this.waiting && !this.input.matches(":active")) this.input.value = content.position;
    this.given = +this.input.value;
    this.strokes = SLIDER_VIEWS.map((name, i) => {
      const view = content.views[name];
      if (this.views[i].load(view)) this.views[i].draw();
      return view.strokes.map((stroke) => ({ ...stroke, x: unpack(stroke.x), y: unpack(stroke.y) }));
    });
  }

  destroy() {
    cancelAnimationFrame(this.frame);
    clearTimeout(this.waiting);
    for (const view of this.views) linreg.discard(view.plot);
  }

  render() {
    const position = +this.input.value;
    const moment = `${this.loads} ${position}`;
    this.views.forEach((view, i) => view.paint(moment, () => this.strokes[i].map((each) => strokeAt(each, position))));
    if (moment === this.rendered) return;
    this.rendered = moment;
    const { labels, label, statuses } = this.content;
    const nearest = Math.round(position);
    this.input.ariaValueText = position === this.given ? label : labels[nearest];
    this.root.querySelector(".readout b").textContent = this.input.ariaValueText;
    this.root.querySelector(".readout span").textContent = statuses[nearest];
  }
};

/** A stroke holds `size` points for each strength. Coordinates that never move are there only once. */
function strokeAt({ x, y, size, ...style }, position) {
  const [before, after] = [Math.floor(position), Math.ceil(position)];
  const at = (values, i) => {
    if (values.length === size) return values[i];
    const from = values[before * size + i];
    return from + (position - before) * (values[after * size + i] - from);
  };
  return { ...style, points: Array.from({ length: size }, (_, i) => [at(x, i), at(y, i)]) };
}
