// A model's answers in the browser, by the arithmetic that export/recipe.py describes.

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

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

/** The recipe's results for the inputs' plain numbers. `beyond` lists the tests of `outside` that hold. */
linreg.answer = (recipe, values, goal) => {
  const names = Object.fromEntries(values.map((value, i) => [`x${i}`, value]));
  const columns = recipe.columns.map((tree) => evaluate(tree, names));
  const whitened = columns.map((_, j) => dot(columns, recipe.inverse_factor.map((row) => row[j])));
  names.fitted = recipe.offset + dot(columns, recipe.theta);
  names.exact = recipe.offset + dot(columns, recipe.exact);
  names.leverage = dot(whitened, whitened);
  names.goal = goal;
  for (const [name, step] of Object.entries(recipe.steps)) names[name] = evaluate(step, names);
  names.beyond = recipe.outside.flatMap((tree, i) => (evaluate(tree, names) ? [i] : []));
  return names;
};

linreg.isTime = (variable) => variable.style.unit === "h:mm";

function clock(days) {
  const exact = days * 86400;
  const total = exact < 1000 ? +exact.toPrecision(4) : Math.round(exact);
  const [minutes, seconds] = [Math.floor(total / 60) % 60, total % 60].map((part) => part.toLocaleString("en", { minimumIntegerDigits: 2 }));
  return `${Math.floor(total / 3600)}:${minutes}` + (total % 60 ? `:${seconds}` : "");
}

// As words.amount and words.digits_apart have it. A test holds them together.
linreg.amount = (variable, value, digits = 4) => {
  if (!Number.isFinite(value)) return "–";
  const sign = value < 0 ? "−" : "";
  if (linreg.isTime(variable)) return sign + clock(Math.abs(value));
  const { currency, percent, unit } = variable.style;
  const size = Math.abs(value) * (percent ? 100 : 1);
  const useGrouping = !(variable.low >= 1800 && variable.high <= 2100 && value < 3000 && !currency);
  const whole = { useGrouping, maximumFractionDigits: 0 };
  let text = size.toLocaleString("en", size >= 10 ** (digits - 1) ? whole : { useGrouping, maximumSignificantDigits: digits });
  if (currency && /\.\d$/.test(text)) text = size >= 1000 && digits <= 5 ? size.toLocaleString("en", whole) : `${text}0`;
  return sign + (percent ? `${text}%` : `${currency}${text} ${unit}`.trim());
};

linreg.digitsApart = (low, high) => {
  const size = Math.max(Math.abs(low), Math.abs(high));
  return high - low > 1e-12 * size ? Math.max(4, Math.ceil(Math.log10(size / (high - low))) + 2) : 4;
};

linreg.chanceOf = (share) => (share <= 0.01 ? "1% or less" : share >= 0.99 ? "99% or more" : `${Math.round(100 * share)}%`);
