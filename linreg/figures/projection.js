// Where Plotly puts things on screen. Every use of its private fields is in this file.

/** A plot's mapping from data to pixels, or null while it is not drawn. `key` changes with it. */
function projectionOf(plot) {
  const layout = plot._fullLayout;
  if (!layout) return null;
  return layout.scene ? inSpace(layout) : layout.xaxis?._length ? onPaper(layout) : null;
}

function onPaper({ xaxis, yaxis }) {
  const along = (axis, from, length) => {
    const [low, high] = axis.range.map((end) => axis.r2l(end));
    const linear = axis.type === "log" ? Math.log10 : (value) => value;
    // A canvas drops lines that reach absurdly far, as a diverging run's do.
    const near = (pixel) => Math.max(-1e6, Math.min(1e6, pixel));
    return (value) => near(from + ((linear(value) - low) / (high - low)) * length);
  };
  const x = along(xaxis, xaxis._offset, xaxis._length);
  const y = along(yaxis, yaxis._offset + yaxis._length, -yaxis._length);
  const clip = [xaxis._offset, yaxis._offset, xaxis._length, yaxis._length];
  return { key: `${xaxis.range} ${yaxis.range} ${clip}`, clip, toPixel: (a, b) => [x(a), y(b)] };
}

function inSpace({ scene, _size: size }) {
  const params = scene._scene?.glplot?.cameraParams;
  if (!params) return null;
  const times = (m, v) => [0, 1, 2, 3].map((i) => m[i] * v[0] + m[4 + i] * v[1] + m[8 + i] * v[2] + m[12 + i] * v[3]);
  const scale = scene._scene.dataScale;
  const columns = [[scale[0], 0, 0, 0], [0, scale[1], 0, 0], [0, 0, scale[2], 0], [0, 0, 0, 1]];
  const matrix = columns.flatMap((v) => times(params.projection, times(params.view, times(params.model, v))));
  const ranges = [scene.xaxis.range, scene.yaxis.range, scene.zaxis.range];
  const clip = [size.l, size.t, size.w, size.h];
  const toPixel = (...point) => {
    if (point.some((value, i) => !(value >= ranges[i][0] && value <= ranges[i][1]))) return null;
    const [x, y, , w] = times(matrix, [...point, 1]);
    return w > 0 ? [size.l + ((1 + x / w) * size.w) / 2, size.t + ((1 - y / w) * size.h) / 2] : null;
  };
  return { key: `${matrix} ${clip}`, clip, toPixel };
}

function placeOf(plot, { clientX, clientY }) {
  const { xaxis, yaxis } = plot._fullLayout;
  const box = plot.getBoundingClientRect();
  return [xaxis.p2c(clientX - box.left - xaxis._offset), yaxis.p2c(clientY - box.top - yaxis._offset)];
}

function isInPlotArea({ target }) {
  return target.matches(".nsewdrag");
}

function cameraOf(plot) {
  return plot._fullLayout?.scene?._scene?.getCamera();
}

function isStale(plot) {
  const layout = plot._fullLayout;
  return layout && Math.abs(layout.width - plot.offsetWidth) + Math.abs(layout.height - plot.offsetHeight) > 2;
}

linreg.projectionOf = projectionOf;
