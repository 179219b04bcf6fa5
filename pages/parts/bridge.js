// Mounts a chart, a profile, the player or the strength slider in a Streamlit page.

export default function ({ data, parentElement, setTriggerValue }) {
  globalThis.linregLoaded ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: data.script, onload, onerror }));
  });
  const host = parentElement;
  host.send = setTriggerValue;
  host.gone = false;
  host.root ??= host.appendChild(document.createElement("div"));
  // The player fills what the messages above it leave of the window.
  const measure = () => {
    let top = 0;
    for (let each = host.root; each; each = each.offsetParent) top += each.offsetTop;
    host.root?.style.setProperty("--top", `${top}px`);
  };
  host.observer ??= new ResizeObserver(() => requestAnimationFrame(measure));
  const draw = () => {
    if (host.gone) return;
    if (["Player", "Slider"].includes(data.kind)) {
      measure();
      host.observer.observe(host.root.closest("[data-testid=stMainBlockContainer]"));
    }
    host.drawn ??= new linreg[data.kind](host.root, (name, value) => host.send(name, value));
    host.drawn.show(JSON.parse(data.json));
  };
  const explain = () => {
    if (host.gone) return;
    host.root.role = "alert";
    host.root.textContent =
      `This chart cannot be drawn, because its script did not load from ${new URL(data.script, location)}. ` +
      "Reload the page. Behind a proxy, check that it passes this address on.";
  };
  globalThis.linregLoaded.then(draw, explain);
  return () => {
    host.observer.disconnect();
    host.drawn?.destroy();
    host.root?.remove();
    Object.assign(host, { gone: true, drawn: null, root: null });
  };
}
