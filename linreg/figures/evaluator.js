// A model's answers in the browser, by the arithmetic that export/recipe.py describes.

const CURVES = ["predicted", "lower", "upper"];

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

/** A tree as a function of `slots`, in which each name has the place that `places` gives it. */
function compile(tree, places) {
  if (typeof tree === "string") {
    const place = places.get(tree);
    return (slots) => slots[place];
  }
  if (!Array.isArray(tree)) return () => tree;
  const [apply, a, b] = [FUNCTIONS[tree[0]], ...tree.slice(1).map((each) => compile(each, places))];
  return b ? (slots) => apply(a(slots), b(slots)) : (slots) => apply(a(slots));
}

const namesIn = (tree) => (Array.isArray(tree) ? tree.slice(1).flatMap(namesIn) : typeof tree === "string" ? [tree] : []);

/** The recipe's trees as functions. The slots hold the inputs, these four, and then the steps. */
function prepare(recipe) {
  const inputs = recipe.outside.slice(1).map((_, i) => `x${i}`);
  const names = [...inputs, "fitted", "exact", "leverage", "goal", ...Object.keys(recipe.steps)];
  const places = new Map(names.map((name, place) => [name, place]));
  const steps = Object.entries(recipe.steps).map(([name, tree]) => ({ name, tree, place: places.get(name), value: compile(tree, places) }));
  const drawn = new Set(CURVES);
  for (const { name, tree } of steps.toReversed()) if (drawn.has(name)) for (const each of namesIn(tree)) drawn.add(each);
  const used = recipe.columns.map(namesIn);
  return {
    places,
    steps,
    curveSteps: steps.filter(({ name }) => drawn.has(name)),
    columns: recipe.columns.map((tree) => compile(tree, places)),
    columnsOf: inputs.map((name) => used.flatMap((own, j) => (own.includes(name) ? [j] : []))),
    outside: recipe.outside.map((tree) => compile(tree, places)),
    inverse: recipe.inverse_factor.map((row) => Float64Array.from(row)),
  };
}

/** Work out the `changed` columns anew, add what they change to the sums of `from`, and take the steps. */
function advance(recipe, slots, from, changed, steps, whitened) {
  const { columns, inverse, places } = recipe.prepared;
  let { fitted, exact } = from;
  whitened.set(from.whitened);
  for (const j of changed) {
    const [change, row] = [columns[j](slots) - from.columns[j], inverse[j]];
    if (change === 0) continue;
    fitted += change * recipe.theta[j];
    exact += change * recipe.exact[j];
    for (let k = j; k < row.length; k++) whitened[k] += change * row[k];
  }
  let leverage = 0;
  for (let k = 0; k < whitened.length; k++) leverage += whitened[k] ** 2;
  slots.set([fitted, exact, leverage], places.get("fitted"));
  for (const step of steps) slots[step.place] = step.value(slots);
  return { fitted, exact, whitened };
}

/** The recipe's results for the inputs' plain numbers. `beyond` lists the tests of `outside` that hold. */
linreg.answer = (recipe, values, goal) => {
  const { places, columns, steps, outside } = (recipe.prepared ??= prepare(recipe));
  const [slots, zeros] = [new Float64Array(places.size), new Float64Array(columns.length)];
  slots.set([...values, 0, 0, 0, goal]);
  const nothing = { fitted: recipe.offset, exact: recipe.offset, whitened: zeros, columns: zeros };
  const sums = advance(recipe, slots, nothing, columns.keys(), steps, zeros.slice());
  const found = { ...sums, slots, columns: columns.map((column) => column(slots)) };
  for (const { name, place } of steps) found[name] = slots[place];
  found.beyond = outside.flatMap((test, i) => (test(slots) ? [i] : []));
  return found;
};

/** The prediction and its range as input `i` takes each of the values, and the rest stay as in `answer`. */
linreg.vary = (recipe, answer, i, values) => {
  const { places, columnsOf, curveSteps } = recipe.prepared;
  const [slots, whitened] = [answer.slots.slice(), answer.whitened.slice()];
  const curves = CURVES.map((name) => ({ place: places.get(name), heights: new Float64Array(values.length) }));
  values.forEach((value, at) => {
    slots[i] = value;
    advance(recipe, slots, answer, columnsOf[i], curveSteps, whitened);
    for (const { place, heights } of curves) heights[at] = slots[place];
  });
  return curves.map(({ heights }) => heights);
};

linreg.isTime = (variable) => variable.style.unit === "h:mm";

function clock(days) {
  const exact = days * 86400;
  const total = exact < 1000 ? +exact.toPrecision(4) : Math.round(exact);
  const [minutes, seconds] = [Math.floor(total / 60) % 60, total % 60].map((part) => written(part, { minimumIntegerDigits: 2 }));
  return `${Math.floor(total / 3600)}:${minutes}` + (total % 60 ? `:${seconds}` : "");
}

// Making a format takes far longer than using one.
const formats = {};
const written = (value, options) => (formats[JSON.stringify(options)] ??= new Intl.NumberFormat("en", options)).format(value);

// As words.amount and words.digits_apart have it. A test holds them together.
linreg.amount = (variable, value, digits = 4) => {
  if (!Number.isFinite(value)) return "–";
  if (variable.kind === "category") return variable.levels[value];
  if (variable.kind === "date") return new Date(Math.round(value * 86400) * 1000).toISOString().replace(/(T00:00:00)?\.000Z/, "").replace("T", " ");
  const sign = value < 0 ? "−" : "";
  if (linreg.isTime(variable)) return sign + clock(Math.abs(value));
  const { currency, percent, unit } = variable.style;
  const size = Math.abs(value) * (percent ? 100 : 1);
  const useGrouping = !(variable.low >= 1800 && variable.high <= 2100 && value < 3000 && !currency);
  const whole = { useGrouping, maximumFractionDigits: 0 };
  let text = written(size, size >= 10 ** (digits - 1) ? whole : { useGrouping, maximumSignificantDigits: Math.min(digits, 21) });
  if (size && (size < 1e-4 || size >= 1e15)) text = size.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  if (currency && /\.\d$/.test(text)) text = size >= 1000 && digits <= 5 ? written(size, whole) : `${text}0`;
  return sign + (percent ? `${text}%` : `${currency}${text} ${unit}`.trim());
};

linreg.digitsApart = (low, high) => {
  const size = Math.max(Math.abs(low), Math.abs(high));
  return high - low > 1e-12 * size ? Math.max(4, Math.ceil(Math.log10(size / (high - low))) + 2) : 4;
};

linreg.chanceOf = (share) => (share <= 0.01 ? "1% or less" : share >= 0.99 ? "99% or more" : `${Math.round(100 * share)}%`);
