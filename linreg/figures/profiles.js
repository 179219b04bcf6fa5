// What-if: a profile for each input, whose marker can be dragged. All of them follow, and so does the answer.

const SIDE = 1000;
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
const PROFILE_MARKUP = `
  <div class="area">
    <div class="ticks y"></div><div class="ticks x"></div>
    <svg viewBox="0 0 ${SIDE} ${SIDE}" preserveAspectRatio="none"><path class="rows"/></svg>
    <svg viewBox="0 0 ${SIDE} ${SIDE}" preserveAspectRatio="none">
      <path class="band"/><path class="curve"/><path class="reach"/><path class="ring"/><path class="marker"/>
    </svg>
    <b></b>
  </div>`;

/** What the profiles share. `moved` has the values that Python has yet to confirm. */
const board = { profiles: new Set(), moved: new Map(), model: null, now: null, scale: null };

/** Draws nothing. It is mounted twice: for the `model`, which is large and seldom changes, and for `now`. */
linreg.WhatIf = class {
  constructor(root, send) {
    this.send = send;
  }

  show(content) {
    Object.assign(board, content);
    if (content.now) board.send = this.send;
    if (content.now?.receipt === board.receipt && !board.unsent) board.moved.clear();
    this.parts = Object.keys(content);
    repaint();
  }

  destroy() {
    for (const part of this.parts) board[part] = null;
    Object.assign(board, { moved: new Map(), unsent: false });
    showAnswer(null);
  }
};

linreg.Profile = class {
  constructor(root) {
    Object.assign(root, { className: "linreg-profile", innerHTML: PROFILE_MARKUP, tabIndex: 0, role: "slider" });
    this.root = root;
    this.parts = Object.fromEntries([...root.querySelectorAll("path")].map((path) => [path.classList[0], path]));
    this.label = root.querySelector("b");
    this.label.append("");
    root.onpointerdown = (down) => {
      if (down.button) return;
      const { left, width } = root.firstElementChild.getBoundingClientRect();
      let sure = down.pointerType !== "touch";
      root.setPointerCapture(down.pointerId);
      root.onpointermove = root.onpointerup = ({ clientX, type }) => {
        // A finger may be about to scroll the page.
        sure ||= type === "pointerup" || Math.abs(clientX - down.clientX) > 8;
        if (sure) this.move(this.low + ((clientX - left) / width) * (this.high - this.low));
      };
      root.onpointermove(down);
    };
    root.onlostpointercapture = () => ((root.onpointermove = root.onpointerup = null), release());
    root.onkeydown = (event) => {
      if (!(event.key in KEY_STEPS) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.move(valueNow(this.content.variable.name) + KEY_STEPS[event.key] * this.content.step);
    };
    root.onkeyup = root.onblur = release;
  }

  show(content) {
    const { variable, values, height, colour, rows } = content;
    const margin = variable.levels.length || values[0] === values.at(-1) ? 0.5 : 0;
    Object.assign(this, { content, low: values[0] - margin, high: values.at(-1) + margin, scale: null });
    this.rows = rows?.map(unpack);
    this.root.style.cssText = `height: ${height}px; --colour: ${colour}`;
    this.root.classList.toggle("levels", variable.levels.length > 0);
    this.root.classList.toggle("crowded", variable.levels.length > 20);
    Object.assign(this.root, { ariaLabel: `Slide ${variable.name}`, ariaValueMin: values[0], ariaValueMax: values.at(-1) });
    const most = height > 200 ? 8 : 4;
    const ticks = { number: () => roundTicks(variable, this.low, this.high, most), date: () => dateTicks(variable, values), category: () => [...content.labels.entries()] };
    this.root.querySelector(".x").dataset.kind = variable.kind;
    placeTicks(this.root.querySelector(".x"), "left", ticks[variable.kind](), (x) => this.across(x));
    board.profiles.add(this);
    repaint();
  }

  destroy() {
    board.profiles.delete(this);
  }

  across(x) {
    return Math.round((SIDE * (x - this.low)) / (this.high - this.low));
  }

  move(wanted) {
    if (!board.now) return;
    const { variable, values, finest } = this.content;
    const near = +(Math.round(wanted / finest) * finest).toPrecision(15);
    const value = wanted <= values[0] ? values[0] : wanted >= values.at(-1) ? values.at(-1) : Math.min(Math.max(near, values[0]), values.at(-1));
    if (value === valueNow(variable.name)) return;
    board.moved.set(variable.name, value);
    board.unsent = true;
    repaint();
  }

  /** `curves` and `here` each hold the prediction and the two ends of its range. */
  paint(curves, here) {
    const { variable, values } = this.content;
    const { scale, model } = board;
    const up = (y) => Math.round((SIDE * (scale.high - y)) / (scale.high - scale.low));
    const point = (x, y) => `${this.across(x)} ${up(y)}`;
    const dot = (x, y) => (Number.isFinite(y) ? `M${point(x, y)}h.1` : "");
    const bar = (x, low, high) => (Number.isFinite(high - low) ? `M${point(x, low)}V${up(high)}` : "");
    const line = (heights) => values.flatMap((x, i) => (Number.isFinite(heights[i]) ? [point(x, heights[i])] : []));
    const joined = (points) => (points.length ? `M${points.join(" ")}` : "");
    const [[middle, lower, upper], value] = [curves, valueNow(variable.name)];
    const paths = variable.levels.length
      ? { curve: values.map((x, i) => dot(x, middle[i])).join(""), band: values.map((x, i) => bar(x, lower[i], upper[i])).join("") }
      : { curve: joined(line(middle)), band: joined([...line(lower), ...line(upper).reverse()]) };
    Object.assign(paths, { reach: bar(value, here[1], here[2]), ring: dot(value, here[0]), marker: dot(value, here[0]) });
    if (this.scale !== scale) {
      this.scale = scale;
      placeTicks(this.root.querySelector(".y"), "top", roundTicks(model.target, scale.low, scale.high, this.content.height > 200 ? 7 : 4), up);
      paths.rows = Array.from(this.rows?.[0] ?? [], (x, i) => dot(x, this.rows[1][i])).join("");
    }
    for (const [name, path] of Object.entries(paths)) if (this.parts[name].getAttribute("d") !== path) this.parts[name].setAttribute("d", path);
    const moved = board.moved.has(variable.name);
    if (this.label.hidden === moved) this.label.hidden = !moved;
    // Writing numbers out is slow, so during a drag it is done only for what has moved.
    if (board.moved.size && !moved) return;
    const shown = linreg.amount(variable, value, 9);
    Object.assign(this.root, { ariaValueNow: value, ariaValueText: `${shown}: ${model.target.name} ${linreg.amount(model.target, here[0], 5)}` });
    this.label.firstChild.data = shown;
    this.label.style.setProperty("--at", `${(100 * this.across(value)) / SIDE}%`);
  }
};

const valueNow = (name) => board.moved.get(name) ?? board.now?.values[board.now.names.indexOf(name)];

/** Every unconfirmed value goes each time, since Streamlit may pass on only the last message. */
function release() {
  if (!board.unsent) return;
  Object.assign(board, { unsent: false, receipt: Math.random() });
  board.send("moved", { values: [...board.moved], receipt: board.receipt });
}

function repaint() {
  board.frame ??= requestAnimationFrame(() => {
    board.frame = null;
    if (board.model && board.model.id === board.now?.id) paintBoard();
  });
}

function paintBoard() {
  const { model, now } = board;
  const answer = model.recipe && linreg.answer(model.recipe, now.names.map(valueNow), model.goal);
  const drawn = [...board.profiles].flatMap((profile) => {
    const { variable, values } = profile.content;
    const i = now.names.indexOf(variable.name);
    if (i < 0 || !(answer || now.curves[i])) return [];
    if (answer) return [{ profile, curves: linreg.vary(model.recipe, answer, i, values), here: CURVES.map((name) => answer[name]) }];
    // With no recipe the marker runs along Python's curve, and the rest wait for its release.
    const curves = now.curves[i].map(unpack);
    return [{ profile, curves, here: curves.map((heights) => FUNCTIONS.interp(valueNow(variable.name), { knots: values, heights })) }];
  });
  fitScale(drawn.flatMap(({ profile, curves, here }) => [...curves, here, profile.rows?.[1] ?? []]));
  for (const { profile, curves, here } of drawn) profile.paint(curves, here);
  showAnswer(answer && board.moved.size ? answer : null);
}

/** All profiles share one scale. It holds still unless a curve leaves it, or at rest fills under half. */
function fitScale(series) {
  let [low, high] = [Infinity, -Infinity];
  for (const heights of series) for (const y of heights) if (Number.isFinite(y)) (low = Math.min(low, y)), (high = Math.max(high, y));
  if (low > high) [low, high] = [0, 1];
  const old = board.scale?.id === board.model.id ? board.scale : null;
  const moving = old && board.moved.size > 0;
  if (old && old.low <= low && high <= old.high && (moving || high - low > (old.high - old.low) / 2)) return;
  const margin = (moving ? 0.15 : 0.05) * (high - low || Math.abs(high) || 1);
  board.scale = {
    id: board.model.id,
    low: moving && old.low <= low ? old.low : low - margin,
    high: moving && high <= old.high ? old.high : high + margin,
  };
}

/** Until Python has answered, our words stand in for the page's own, which are Streamlit's to change. */
function showAnswer(answer) {
  if (!answer) {
    for (const own of document.querySelectorAll(".linreg-live")) delete own.parentElement.dataset.live, own.remove();
    return;
  }
  const { target, inputs, places, loss, words } = board.model;
  const span = (low, high) => [low, high].map((end) => linreg.amount(target, end, linreg.digitsApart(low, high))).join(" to ");
  const digits = Math.max(5, linreg.digitsApart(answer.lower, answer.upper));
  const strays = answer.beyond.filter((i) => i < inputs.length);
  const doubts = strays.map((i) => `“${inputs[i].name}” is ${linreg.amount(inputs[i], valueNow(inputs[i].name))}, ${words.beyond[i]}`);
  const doubt = answer.beyond.length && `${strays.some((i) => words.held[i]) ? words.whenHeld : words.outside} ${doubts.join(" ") || words.unusual}`;
  const texts = {
    answer: linreg.amount(target, answer.predicted, digits),
    exact: linreg.amount(target, answer.exactly, digits),
    range: span(answer.lower, answer.upper),
    chance: "chance" in answer && linreg.chanceOf(loss ? 1 - answer.chance : answer.chance),
    remark: doubt || words.remark.replace("{}", () => span(answer.mean_lower, answer.mean_upper)),
  };
  for (const [name, text] of Object.entries(texts)) {
    const host = text !== false && document.querySelector(places[name]);
    if (!host) continue;
    const own = host.querySelector(".linreg-live") ?? host.appendChild(Object.assign(document.createElement("div"), { className: "linreg-live", textContent: " " }));
    const state = name === "remark" && doubt ? "doubt" : "";
    if (host.dataset.live !== state) host.dataset.live = state;
    own.firstChild.data = text;
  }
}

/** Up to `most` round values between the ends, each with its label. */
function roundTicks(variable, low, high, most) {
  const time = linreg.isTime(variable);
  const unit = time ? ([1 / 24, 1 / 1440].find((each) => high - low > 3 * each) ?? 1 / 86400) : 1;
  const least = (high - low) / most / unit;
  const step = unit * [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  const short = !time && !variable.style.percent && [[1e9, "B"], [1e6, "M"], [1e3, "k"]].find(([size]) => step >= size / 2 && Math.max(-low, high) >= 10 * size);
  const [size, suffix] = short || [1, ""];
  const bare = time ? variable : { ...variable, style: { ...variable.style, unit: "" } };
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  return values.map((value) => [value, value ? linreg.amount(bare, value / size, 12) + suffix : linreg.amount(bare, 0)]);
}

const dateTicks = (variable, days) => [days[0], days.at(-1)].map((day) => [day, linreg.amount(variable, day).slice(0, 16)]);

function placeTicks(holder, side, ticks, position) {
  holder.style.setProperty("--count", ticks.length);
  holder.replaceChildren(
    ...ticks.map(([value, textContent]) => {
      const tick = Object.assign(document.createElement("span"), { textContent });
      tick.style[side] = `${(100 * position(value)) / SIDE}%`;
      return tick;
    }),
  );
}
