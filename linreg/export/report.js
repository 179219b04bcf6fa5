// The report's what-if controls. Their numbers come from figures/evaluator.js.

const { recipe, goal, inputs, target, player, pictures, forecast, held } = JSON.parse(document.getElementById("content").textContent);
const form = document.getElementById("case");
const controls = [...form.querySelectorAll("label :is(input, select)")];

function daysOf(time) {
  const [, minus, hours, minutes, seconds = 0] = time.match(/^\s*([-−])?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*$/) ?? [];
  return ((minus ? -1 : 1) * (3600 * hours + 60 * minutes + Number(seconds))) / 86400;
}

function valueOf(control, input) {
  if (linreg.isTime(input)) return daysOf(control.value);
  if (input.kind === "category") return +control.value;
  return control.valueAsNumber / (input.kind === "date" ? 86400000 : input.style.percent ? 100 : 1);
}

const isFilled = (control, i) => control.value === "" && inputs[i].fill !== null;

function answer() {
  const values = controls.map((control, i) => (isFilled(control, i) ? inputs[i].fill : valueOf(control, inputs[i])));
  const names = linreg.answer(recipe, values, goal);
  const possible = Number.isFinite(names.exact);
  const digits = linreg.digitsApart(names.lower, names.upper);
  for (const output of document.querySelectorAll(".answer output")) {
    const value = possible ? names[output.dataset.step ?? output.id] : NaN;
    output.dataset.value = value;
    output.textContent = output.id === "chance" && possible ? linreg.chanceOf(value) : linreg.amount(target, value, output.dataset.step ? Math.max(5, digits) : digits);
  }
  const { beyond } = names;
  const doubts = [
    ...controls.flatMap((control, i) => (isFilled(control, i) ? [`“${inputs[i].name}” is blank, and was filled in.`] : [])),
    ...beyond.filter((i) => held[i]).map((i) => `“${inputs[i].name}” is held at its limit.`),
  ];
  // The last test, of the inputs together, adds nothing once a single one has been named.
  if (beyond.some((i) => !held[i] && (i < inputs.length || !doubts.length))) doubts.push("This case lies outside the data.");
  const doubt = doubts.join(" ");
  document.getElementById("doubt").textContent = possible ? doubt : "An input is blank or impossible.";
}

for (const slider of form.querySelectorAll("[type=range]")) {
  const box = slider.previousElementSibling.querySelector("input");
  const step = 10 ** Math.floor(Math.log10((slider.max - slider.min) / 100 || 1));
  slider.oninput = () => (box.value = +(Math.round(slider.value / step) * step).toPrecision(12));
  box.oninput = () => (slider.value = box.value);
  box.oninput();
}
form.oninput = answer;
form.onsubmit = (event) => event.preventDefault();
answer();

document.querySelectorAll(".pictures figure > div").forEach((root, i) => {
  const [label, figure] = pictures[i];
  new linreg.Chart(root).show({ figure, label, height: 190 });
});

if (forecast) {
  const label = `${target.name}, past and forecast`;
  new linreg.Chart(document.getElementById("forecast")).show({ figure: forecast, label, height: 340 });
}

if (player) {
  const root = document.getElementById("player");
  new linreg.Player(root).show(player);
  const keepWidth = () => (root.style.cssText = `--width: ${root.offsetWidth}px; --shrink: ${680 / root.offsetWidth}`);
  new ResizeObserver(() => matchMedia("print").matches || keepWidth()).observe(root);
}
