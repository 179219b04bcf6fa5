// The report's what-if controls. They follow the arithmetic that recipe.py describes.

const { recipe, goal, inputs, target, player, pictures, held } = JSON.parse(document.getElementById("content").textContent);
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
  floor: Math.floor,
  remainder: (a, b) => a - b * Math.floor(a / b),
  log: Math.log,
  exp: Math.exp,
  sqrt: Math.sqrt,
  negative: (a) => -a,
  interp(x, { knots, heights }) {
    const at = knots.findIndex((knot) => knot > x);
    if (at <= 0) return heights.at(at);
    return heights[at - 1] + ((heights[at] - heights[at - 1]) * (x - knots[at - 1])) / (knots[at] - knots[at - 1]);
  },
  // Student's t distribution, whose density in the angle a = atan(t / √ν) goes with cos(a)^(ν − 1).
  stdtr(freedom, t) {
    const end = Math.min(Math.PI / 2, 10 / Math.sqrt(freedom));
    const area = (to) => to * Array.from({ length: 2000 }, (_, i) => Math.cos(((i + 0.5) * to) / 2000) ** (freedom - 1)).reduce((a, b) => a + b);
    return 0.5 + area(Math.sign(t) * Math.min(end, Math.atan(Math.abs(t) / Math.sqrt(freedom)))) / area(end) / 2;
  },
};

function evaluate(tree, names) {
  if (Array.isArray(tree)) return FUNCTIONS[tree[0]](...tree.slice(1).map((each) => evaluate(each, names)));
  return typeof tree === "string" ? names[tree] : tree;
}

// As words.amount and words.digits_apart have it. A test holds them together.
function amount(value, digits) {
  if (!Number.isFinite(value)) return "–";
  const sign = value < 0 ? "−" : "";
  if (isTime(target)) return sign + clock(Math.abs(value));
  const { currency, percent, unit } = target.style;
  const size = Math.abs(value) * (percent ? 100 : 1);
  const useGrouping = !(target.low >= 1800 && target.high <= 2100 && value < 3000 && !currency);
  const whole = { useGrouping, maximumFractionDigits: 0 };
  let text = size.toLocaleString("en", size >= 10 ** (digits - 1) ? whole : { useGrouping, maximumSignificantDigits: digits });
  if (currency && /\.\d$/.test(text)) text = size >= 1000 && digits <= 5 ? size.toLocaleString("en", whole) : `${text}0`;
  return sign + (percent ? `${text}%` : `${currency}${text} ${unit}`.trim());
}

function digitsApart(low, high) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  return high - low > 1e-12 * size ? Math.max(4, Math.ceil(Math.log10(size / (high - low))) + 2) : 4;
}

const chanceOf = (share) => (share <= 0.01 ? "1% or less" : share >= 0.99 ? "99% or more" : `${Math.round(100 * share)}%`);

const isFilled = (control, i) => control.value === "" && inputs[i].fill !== null;

function answer() {
  const names = Object.fromEntries(controls.map((control, i) => [`x${i}`, isFilled(control, i) ? inputs[i].fill : valueOf(control, inputs[i])]));
  const columns = recipe.columns.map((tree) => evaluate(tree, names));
  const whitened = columns.map((_, j) => dot(columns, recipe.inverse_factor.map((row) => row[j])));
  names.fitted = recipe.offset + dot(columns, recipe.theta);
  names.exact = recipe.offset + dot(columns, recipe.exact);
  names.leverage = dot(whitened, whitened);
  names.goal = goal;
  for (const [name, step] of Object.entries(recipe.steps)) names[name] = evaluate(step, names);
  const possible = Number.isFinite(names.exact);
  const digits = digitsApart(names.lower, names.upper);
  for (const output of document.querySelectorAll(".answer output")) {
    const value = possible ? names[output.dataset.step ?? output.id] : NaN;
    output.dataset.value = value;
    output.textContent = output.id === "chance" && possible ? chanceOf(value) : amount(value, output.dataset.step ? Math.max(5, digits) : digits);
  }
  const beyond = recipe.outside.flatMap((tree, i) => (evaluate(tree, names) ? [i] : []));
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

if (player) {
  const root = document.getElementById("player");
  new linreg.Player(root).show(player);
  const keepWidth = () => (root.style.cssText = `--width: ${root.offsetWidth}px; --shrink: ${680 / root.offsetWidth}`);
  new ResizeObserver(() => matchMedia("print").matches || keepWidth()).observe(root);
}
