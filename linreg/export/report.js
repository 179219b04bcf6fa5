// The report's what-if controls. They follow the arithmetic that recipe.py describes.

const { recipe, inputs, target, leverageLimit, player } = JSON.parse(document.getElementById("content").textContent);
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

function ingredient({ input, level, polynomial, centre, scale, unit, floor }, values) {
  if (level !== null) return +(values[input] === level);
  const x = inputs[input].log ? Math.log(values[input]) : values[input];
  if (!polynomial.length) return x;
  return (x * unit) ** floor * polynomial.reduce((sum, weight) => sum * (x - centre) * scale + weight, 0);
}

function amount(value) {
  if (!Number.isFinite(value)) return "–";
  const sign = value < 0 ? "−" : "";
  if (isTime(target)) return sign + clock(Math.abs(value));
  const size = Math.abs(value) * (target.style.percent ? 100 : 1);
  const digits = size.toLocaleString("en", size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
  return sign + (target.style.percent ? `${digits}%` : `${target.style.currency}${digits} ${target.style.unit}`.trim());
}

function answer() {
  const values = controls.map((control, i) => valueOf(control, inputs[i]));
  const columns = recipe.columns.map(
    (parts, j) => parts.reduce((product, part) => product * ingredient(part, values), 1) - recipe.origin[j],
  );
  const whitened = columns.map((_, j) => dot(columns, recipe.inverse_factor.map((row) => row[j])));
  const leverage = dot(whitened, whitened);
  const exact = dot(columns, recipe.exact);
  const margin = (recipe.width ?? NaN) * Math.sqrt(1 + leverage);
  const found = { prediction: dot(columns, recipe.theta), exact, lower: exact - margin, upper: exact + margin };
  for (const output of document.querySelectorAll(".answer output")) {
    const value = recipe.offset + found[output.id];
    output.dataset.value = target.log && Number.isFinite(value) ? Math.exp(value) : value;
    output.textContent = amount(+output.dataset.value);
  }
  const outside = leverage > leverageLimit || values.some((value, i) => value < inputs[i].low || value > inputs[i].high);
  const doubt = outside ? "This case lies outside the data." : "";
  document.getElementById("doubt").textContent = Number.isFinite(exact) ? doubt : "An input is blank or impossible.";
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
