// Mounts a chart or the player in a Streamlit page.

export default function ({ data, parentElement, setTriggerValue }) {
  globalThis.linregLoaded ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: data.script, onload, onerror }));
  });
  const host = parentElement;
  host.send = setTriggerValue;
  host.gone = false;
  globalThis.linregLoaded.then(() => {
    if (host.gone) return;
    if (!host.drawn) {
      host.root = host.appendChild(document.createElement("div"));
      host.drawn = new linreg[data.kind](host.root, (name, value) => host.send(name, value));
    }
    host.drawn.show(JSON.parse(data.json));
  });
  return () => {
    host.drawn?.destroy();
    host.root?.remove();
    Object.assign(host, { gone: true, drawn: null });
  };
}
