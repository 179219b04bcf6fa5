// Measurements taken inside the page, for dashboard.py.

const nextFrame = () => new Promise(requestAnimationFrame);
const textOf = (selector) => document.querySelector(selector)?.textContent;

globalThis.probes = {
  /** Frames a second in which every canvas was painted anew, and frames in which a view was missing. */
  async playerFrames(seconds) {
    const painted = new Set();
    const clear = CanvasRenderingContext2D.prototype.clearRect;
    CanvasRenderingContext2D.prototype.clearRect = function (...area) {
      painted.add(this.canvas);
      clear.apply(this, area);
    };
    const plots = [...document.querySelectorAll(".linreg-player .plot")];
    let [moving, missing] = [0, 0];
    const start = await nextFrame();
    while ((await nextFrame()) - start < 1000 * seconds) {
      moving += painted.size === 4;
      missing += !plots.every((plot) => plot.isConnected && plot.querySelector(".main-svg"));
      painted.clear();
    }
    CanvasRenderingContext2D.prototype.clearRect = clear;
    return [moving / seconds, missing];
  },

  /** The same while the strength slider is moved to and fro, a little in every frame. */
  async dragFrames(seconds) {
    const slider = document.querySelector(".linreg-slider input");
    let dragging = true;
    const drag = (stamp) => {
      slider.value = (slider.max * (1 + Math.sin(stamp / 500))) / 2;
      slider.dispatchEvent(new Event("input"));
      if (dragging) requestAnimationFrame(drag);
    };
    requestAnimationFrame(drag);
    return probes.playerFrames(seconds).finally(() => (dragging = false));
  },

  /** Frames a second in which every profile and the answer changed, while a held marker goes to and fro. */
  async profileFrames(seconds) {
    const profiles = [...document.querySelectorAll(".linreg-profile")];
    const { left, width } = profiles[0].firstElementChild.getBoundingClientRect();
    const shown = () => [...profiles.map((each) => each.querySelector(".marker").getAttribute("d")), textOf(".st-key-answer")];
    let [moving, frame, before] = [0, 0, shown()];
    const start = await nextFrame();
    while ((await nextFrame()) - start < 1000 * seconds) {
      const now = shown();
      moving += now.every((each, i) => each !== before[i]);
      before = now;
      profiles[0].dispatchEvent(new PointerEvent("pointermove", { clientX: left + width * Math.abs((frame++ % 60) / 30 - 1) }));
    }
    return moving / seconds;
  },

  /** The same for st.plotly_chart, where a frame is a step that the last chart came to show. */
  async plainFrames(seconds) {
    const steps = new Set();
    let missing = 0;
    const start = await nextFrame();
    while ((await nextFrame()) - start < 1000 * seconds) {
      const plots = [...document.querySelectorAll(".js-plotly-plot")].filter((plot) => plot.querySelector(".main-svg"));
      missing += plots.length < 4;
      steps.add(plots.find((plot) => plot.layout?.scene)?.data.at(-1).meta);
    }
    steps.delete(undefined);
    return [steps.size / seconds, missing];
  },

  /** Seconds from a click until the text under `watched` is there and changed, and has been painted. */
  async respond(clicked, label, watched) {
    const target = [...document.querySelectorAll(clicked)].find((each) => each.textContent.includes(label));
    const before = textOf(watched);
    const start = performance.now();
    target.click();
    while ([before, undefined].includes(textOf(watched))) {
      if ((await nextFrame()) - start > 60000) throw Error(`No answer to ${label}`);
    }
    await nextFrame();
    return (performance.now() - start) / 1000;
  },

  /** A visitor who uses a control every second or two. */
  async potter(clicked, labels, watched) {
    const seconds = [];
    for (const label of labels) {
      await new Promise((done) => setTimeout(done, 1000 + 1000 * Math.random()));
      seconds.push(await probes.respond(clicked, label, watched));
    }
    return seconds;
  },
};
