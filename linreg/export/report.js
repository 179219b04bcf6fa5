// The report's what-if controls. They follow the arithmetic that recipe.py describes.

const { recipe, inputs, target, player } = JSON.parse(document.getElementById("content").textContent);
const form = document.getElementById("case");
const controls = [...form.querySelectorAll("label :is(input, select)")];
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

const isTime = (variable) => variable.style.unit === "h:mm";

function daysOf(time) {
  const [, minus, hours, minutes, seconds = 0] = time.match(/^\s*([-−])?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*$/) ?? [];
  return ((minus ? -1 : 1) * (3600 * hours + 60 * minutes + Number(seconds))) / 86400;
}

function clock(days) {
  const exact = days * 86400;
  const total = exact < 1000 ? +exact.toPrecision(4) : Math.round(exact);
  const [minutes, seconds] = [Math.floor(total / 60) % 60, total % 60].map((part) => part.toLocaleString("en", { minimumIntegerDigits: 2 }));
  return `${Math.floor(total / 3600)}:${minutes}` + (total % 60 ? `:${seconds}` : "");
}

function valueOf(control, input) {
  if (isTime(input)) return daysOf(control.value);
  if (input.kind === "category") return +control.value;
  return control.valueAsNumber / (input.kind === "date" ? 86400000 : input.style.percent ? 100 : 1);
}

const FUNCTIONS = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  power: Math.pow,
  equal: (a, b) => +(a === b),
  greater: (a, b) => +(a > b),
  maximum: Math.max,
  minimum: Math.min,
  log: Math.log,
  exp: Math.exp,
  sqrt: Math.sqrt,
};

function evaluate(tree, names) {
  if (Array.isArray(tree)) return FUNCTIONS[tree[0]](...tree.slice(1).map((each) => evaluate(each, names)));
  return typeof tree === "string" ? names[tree] : tree;
}

// As words.amount writes it. A test holds the two together.
function amount(value) {
  if (!Number.isFinite(value)) return "–";
  const sign = value < 0 ? "−" : "";
  if (isTime(target)) return sign + clock(Math.abs(value));
  const size = Math.abs(value) * (target.style.percent ? 100 : 1);
  const { currency } = target.style;
  const years = target.low >= 1800 && target.high <= 2100 && value < 3000 && !currency;
  let digits = size.toLocaleString("en", { useGrouping: !years, ...(size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 }) });
  if (currency && /\.\d$/.test(digits)) digits = size.toFixed(2);
  return sign + (target.style.percent ? `${digits}%` : `${target.style.currency}${digits} ${target.style.unit}`.trim());
}

function answer() {
  const names = Object.fromEntries(controls.map((control, i) => [`x${i}`, valueOf(control, inputs[i])]));
  const columns = recipe.columns.map((tree) => evaluate(tree, names));
  const whitened = columns.map((_, j) => dot(columns, recipe.inverse_factor.map((row) => row[j])));
  names.fitted = recipe.offset + dot(columns, recipe.theta);
  names.exact = recipe.offset + dot(columns, recipe.exact);
  names.leverage = dot(whitened, whitened);
  const possible = Number.isFinite(names.exact);
  for (const output of document.querySelectorAll(".answer output")) {
    output.dataset.value = possible ? evaluate(recipe.results[output.id], names) : NaN;
    output.textContent = amount(+output.dataset.value);
  }
  const doubt = recipe.outside.some((tree) => evaluate(tree, names)) ? "This case lies outside the data." : "";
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

if (player) {
  const root = document.getElementById("player");
  new linreg.Player(root).show(player);
  const keepWidth = () => (root.style.cssText = `--width: ${root.offsetWidth}px; --shrink: ${680 / root.offsetWidth}`);
  new ResizeObserver(() => matchMedia("print").matches || keepWidth()).observe(root);
}
