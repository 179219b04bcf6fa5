// The player. Python computes every number and figure (playback.py); this only plays them.

const SECONDS = 10;
const ICONS = {
  Restart: "M12 5V2L7 6l5 4V7a5 5 0 1 1-5 5H5a7 7 0 1 0 7-7z",
  "Step back": "M6 6h2v12H6zM18 6v12l-9-6z",
  Play: "M8 5v14l11-7z",
  Pause: "M7 5h4v14H7zM13 5h4v14h-4z",
  "Step forward": "M16 6h2v12h-2zM6 6v12l9-6z",
  Present: "M4 4h6v2H6v4H4zM14 4h6v6h-2V6h-4zM4 14h2v4h4v2H4zM18 14h2v6h-6v-2h4z",
};
const button = (name, key) =>
  `<button type="button" aria-label="${name}" title="${name} (${key})" data-does="${name}">
     <svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[name]}"/></svg></button>`;
const VIEWS = ["curve", "line", "contour", "surface"];
const KEYS = { " ": "Play", ArrowLeft: "Step back", ArrowRight: "Step forward", Home: "Restart", f: "Present" };
const MARKUP = `
  <div class="controls">
    ${button("Restart", "Home")}${button("Step back", "←")}${button("Play", "Space")}${button("Step forward", "→")}
    <input type="range" aria-label="Position" min="0" max="1" step="any">
    <select aria-label="Speed">
      ${[0.25, 0.5, 1, 2, 4].map((n) => `<option value="${n}" ${n === 1 ? "selected" : ""}>${n}×</option>`).join("")}
    </select>
    ${button("Present", "F")}
  </div>
  <div class="readout"></div>
  <dl class="theta" aria-label="θ"></dl>
  <div class="views">${VIEWS.map(section).join("")}</div>`;

function unpack({ dtype, bdata }) {
  const text = atob(bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new (dtype === "f4" ? Float32Array : Float64Array)(bytes.buffer);
}

function unpackRun(run) {
  const points = (name) => {
    const columns = run[name].map(unpack);
    return Array.from(columns[0], (_, i) => columns.map((column) => column[i]));
  };
  const [time, step, line, theta] = [run.time, run.step, run.line, run.theta].map(unpack);
  const paths = { curve: points("curve"), contour: points("contour"), surface: points("surface") };
  const heldOut = run.heldOut && Array.from(unpack(run.heldOut.costs), (cost, i) => [paths.curve[i][0], cost]);
  return { ...run, time, step, line, theta, ...paths, heldOut, heldOutColour: run.heldOut?.colour };
}

/** Six decimals, or six digits where decimals would not do. It can be typed back in as a start. */
function sixPlaces(value) {
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-3 && size < 1e7);
  return (plain ? value.toFixed(6) : value.toExponential(5)).replace(/^-/, "−");
}

linreg.Player = class {
  /** `send(name, value)` reports a new "start" on the contour map, and when it is "paused". */
  constructor(root, send = () => {}) {
    Object.assign(this, { root, send, now: 0, loads: 0, chores: new Map() });
    root.className = "linreg-player";
    root.tabIndex = 0;
    root.innerHTML = MARKUP;
    this.views = Object.fromEntries(VIEWS.map((name) => [name, new View(root.querySelector(`[data-view=${name}]`))]));
    this.views.contour.onArrow = (arrow) => this.nudgeStart(arrow);
    this.scrubber = root.querySelector("input");
    this.speed = root.querySelector("select");
    this.scrubber.oninput = () => this.seek(this.timeAt(+this.scrubber.value));
    for (const each of root.querySelectorAll("button")) each.onclick = () => this.act(each.dataset.does);
    root.onkeydown = (event) => {
      const own = event.target === this.speed || (event.key === " " && event.target.matches("button"));
      if (!KEYS[event.key] || own || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.act(KEYS[event.key]);
    };
    root.onfullscreenchange = () => this.show(this.content);
    this.frame = requestAnimationFrame((stamp) => this.tick(stamp));
  }

  /** New content. With the same `id` it carries on from where it is; a `live` path is still growing. */
  show(content) {
    const fresh = content.id !== this.content?.id;
    const marksChanged = JSON.stringify(content.marks) !== JSON.stringify(this.content?.marks);
    if (content.explains && !this.content?.explains) this.settled = false;
    const rescaled = !fresh && content.tick !== this.content.tick;
    const share = rescaled && this.shareAt(this.now);
    this.content = content;
    this.loads += 1;
    this.runs = content.runs.map(unpackRun);
    this.series = content.series.map((series) => ({ ...series, x: unpack(series.x) }));
    this.times = Float64Array.from(new Set(this.runs.flatMap((run) => [...run.time]))).sort();
    this.end = this.times.at(-1);
    if (rescaled) this.now = this.timeAt(share);
    for (const [name, view] of Object.entries(this.views)) {
      if (view.load(content.views[name])) this.redraw(name);
    }
    this.buildReadout();
    if (fresh) {
      this.reported = content.paused ?? null;
      this.nudged = null;
      this.now = this.reported ?? (content.atEnd ? this.end : 0);
      this.setPlaying(this.reported === null && !content.atEnd);
    } else if (this.settled) {
      for (const name of VIEWS) if (name !== "line" || marksChanged || rescaled) this.redraw(name);
    }
    this.render();
  }

  destroy() {
    cancelAnimationFrame(this.frame);
    clearTimeout(this.nudging);
    for (const view of Object.values(this.views)) linreg.discard(view.plot);
  }

  act(action) {
    if (action === "Present") {
      if (document.fullscreenElement) document.exitFullscreen();
      else this.root.requestFullscreen().then(() => this.root.focus());
    } else if (action === "Step back") {
      this.seek(this.times.findLast((time) => time < this.shown()) ?? 0);
    } else if (action === "Step forward") {
      this.seek(this.times.find((time) => time > this.now) ?? this.end);
    } else if (action === "Play" && this.playing) {
      this.seek(this.shown());
    } else {
      if (action === "Restart" || this.now >= this.end) this.now = 0;
      this.setPlaying(true);
      this.report(null);
      this.render();
    }
  }

  /** Tell the page the time at which it is paused, or null. */
  report(time) {
    if (time !== this.reported) this.send("paused", { time });
    this.reported = time;
  }

  /** Move the start by a twentieth of the map. Keys in quick succession add up to one move. */
  nudgeStart(arrow) {
    const { xaxis, yaxis } = this.views.contour.plot.layout;
    const steps = [xaxis, yaxis].map(({ range }, i) => (arrow[i] * (range[1] - range[0])) / 20);
    const place = (this.nudged ?? this.runs[0].contour[0]).map((value, i) => value + steps[i]);
    this.nudged = place;
    clearTimeout(this.nudging);
    this.nudging = setTimeout(() => this.send("start", place), 250);
  }

  seek(time) {
    this.now = time;
    this.now = this.shown();
    this.setPlaying(false);
    this.render();
  }

  shown() {
    return this.times.findLast((time) => time <= this.now);
  }

  setPlaying(playing) {
    const name = playing ? "Pause" : "Play";
    const toggle = this.root.querySelector("[data-does=Play]");
    Object.assign(toggle, { ariaLabel: name, title: `${name} (Space)` });
    toggle.querySelector("path").setAttribute("d", ICONS[name]);
    Object.assign(this, { playing, settled: false, movedAt: performance.now() });
    for (const name of VIEWS) if (this.views[name].traces.length) this.redraw(name);
  }

  // Time runs logarithmically, so that both the first plunge and the long crawl can be seen.
  shareAt(time) {
    return this.end ? Math.log1p(time / this.content.tick) / Math.log1p(this.end / this.content.tick) : 1;
  }

  timeAt(share) {
    return share >= 1 ? this.end : this.content.tick * Math.expm1(share * Math.log1p(this.end / this.content.tick));
  }

  tick(stamp) {
    this.frame = requestAnimationFrame((next) => this.tick(next));
    const elapsed = Math.min(stamp - (this.stamp ?? stamp), 100) / 1000;
    this.stamp = stamp;
    if (!this.content) return;
    if (this.playing) {
      const duration = Math.min(SECONDS, 0.5 + this.times.length / 2);
      this.now = this.timeAt(this.shareAt(this.now) + (elapsed * this.speed.value) / duration);
      if (this.now >= this.end && !this.content.live) this.setPlaying(false);
    } else if (!this.settled && stamp - this.movedAt > 350 && !this.root.matches(":active")) {
      this.settled = true;
      for (const name of VIEWS) this.redraw(name);
      this.report(this.now < this.end || this.content.explains ? this.now : null);
    }
    this.render();
    if (this.chores.size) setTimeout(() => this.doChore());
  }

  /** Plotly takes long over a figure, so it gets one at a time, between frames. It would drop a drag. */
  doChore() {
    const [[name, chore] = []] = this.chores;
    if (!chore || this.root.querySelector(".plot:active")) return;
    this.chores.delete(name);
    chore();
  }

  /** Have Plotly draw a view: with the path as real traces when at rest, and without in motion. */
  redraw(name) {
    this.chores.set(name, async () => {
      if (!this.root.isConnected) return;
      const view = this.views[name];
      const first = !view.look;
      const strokes = this.settled ? this.strokes(name) : [];
      const marks = this.settled && name === "line" && this.content.marks?.step === +this.root.dataset.step;
      await view.draw([
        ...strokes.map((stroke) => asTrace(stroke, view.figure.layout)),
        ...(marks ? this.content.marks.traces : []),
      ]);
      if (first && name === "contour") onPlotClick(view.plot, (place) => this.send("start", place));
    });
  }

  /** The frame that a run has reached, and how far it is on the way to the next. */
  position({ time }) {
    const frame = time.findLastIndex((each) => each <= this.now);
    const next = Math.min(frame + 1, time.length - 1);
    const glides = this.playing && next > frame;
    return [frame, next, glides ? (this.now - time[frame]) / (time[next] - time[frame]) : 0];
  }

  strokes(name) {
    return this.runs.flatMap((run) => {
      const [frame, next, share] = this.position(run);
      const between = (a, b) => a + share * (b - a);
      const { colour } = run;
      if (name !== "line") {
        const points = run[name].slice(0, frame + 1);
        const head = points[frame].map((value, i) => between(value, run[name][next][i]));
        const steps = name === "surface" || this.content.race ? [] : points.slice(0, 30);
        const unseen = name === "curve" && run.heldOut?.slice(0, frame + 1);
        return [
          ...(unseen ? [{ colour: run.heldOutColour, points: unseen, width: 2.2 }] : []),
          { colour, points: [...points, head], width: run.time.length > 300 ? 1.6 : 2.2 },
          { colour, points: steps, radius: 2.5 },
          { colour, points: [head], radius: 5.5 },
        ];
      }
      const size = run.line.length / run.time.length;
      let at = 0;
      const height = (i) => this.content.middle + between(run.line[frame * size + i], run.line[next * size + i]);
      return this.series.map((series) => ({
        colour: series.colour ?? colour,
        points: Array.from(series.x, (x) => [x, height(at++)]),
        ...series.style,
      }));
    });
  }

  buildReadout() {
    const readout = this.root.querySelector(".readout");
    readout.classList.toggle("race", this.content.race);
    const longest = Math.max(...this.runs.map((run) => run.name.length + run.status.at(-1).length));
    readout.style.setProperty("--longest", `${0.47 * longest + 3}em`);
    readout.innerHTML = "<div><i></i><b></b><span></span><output aria-live='off'></output></div>".repeat(this.runs.length);
    this.runs.forEach((run, i) => {
      const [swatch, name, status, equation] = readout.children[i].children;
      swatch.style.background = run.colour;
      name.textContent = run.name;
      run.labels = { status, equation };
    });
    const theta = this.root.querySelector(".theta");
    const { parameters } = this.content;
    theta.innerHTML = "<div><dt></dt><dd></dd></div>".repeat(parameters.length);
    this.cells = parameters.map((name, j) => {
      const [term, cell] = theta.children[j].children;
      term.textContent = name;
      return cell;
    });
  }

  render() {
    const moment = `${this.loads} ${this.now} ${this.playing}`;
    for (const name of VIEWS) this.views[name].paint(moment, () => this.strokes(name));
    if (moment === this.rendered) return;
    this.rendered = moment;
    const steps = this.runs.map((run) => {
      const [frame] = this.position(run);
      for (const [name, label] of Object.entries(run.labels)) {
        const text = run[name][frame] ?? "";
        if (label.textContent !== text) label.textContent = text;
      }
      this.cells.forEach((cell, j) => (cell.textContent = sixPlaces(run.theta[frame * this.cells.length + j])));
      return run.step[frame];
    });
    this.root.dataset.step = Math.max(...steps);
    if (!this.scrubber.matches(":active")) this.scrubber.value = this.shareAt(this.now);
  }
};
