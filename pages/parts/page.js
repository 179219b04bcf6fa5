// What only the browser can mend: two things about clicks, and the names that screen readers get.

if (!globalThis.linregClicks) {
  globalThis.linregClicks = true;
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const idle = () => document.querySelector("[data-test-script-state=notRunning]");
  const swallow = (event) => (event.preventDefault(), event.stopPropagation());
  let typing = false;

  document.addEventListener("pointerdown", () => (typing = document.activeElement.matches("input, .linreg-profile")), true);
  document.addEventListener(
    "click",
    async (event) => {
      if (!event.isTrusted) return;
      // The second click of a double click would land on whatever the first one brought.
      if (event.detail > 1 && event.target.closest(".stButton, .stFormSubmitButton")) {
        if (!event.target.closest(".st-key-history")) swallow(event);
        return;
      }
      // Leaving a box sends its value, and the file must be of the page that comes back.
      const download = event.target.closest(".stDownloadButton");
      if (!download || (!typing && idle())) return;
      swallow(event);
      const label = download.innerText;
      // The page looks idle until the server has answered, and between one run and the next.
      for (let calm = 0; calm < 600; calm = idle() ? calm + 25 : 0) await pause(25);
      const again = [...document.querySelectorAll(".stDownloadButton")].find((each) => each.innerText === label);
      again?.querySelector("button").click();
    },
    true,
  );

  // Streamlit names a control by its label's Markdown, with the escapes of widgets.markdown in it.
  const mended = new WeakMap();
  const mend = (element) => {
    const given = element.ariaLabel;
    if (!given || given === mended.get(element) || element.closest("[class^=linreg-]")) return;
    mended.set(element, given.replace(/\\([!-/:-@[-`{-~])/g, "$1").replaceAll("\u2060", ""));
    if (mended.get(element) !== given) element.ariaLabel = mended.get(element);
  };
  const mendWithin = (node) => node.querySelectorAll && [node, ...node.querySelectorAll("[aria-label]")].forEach(mend);
  new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) type === "attributes" ? mend(target) : addedNodes.forEach(mendWithin);
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["aria-label"] });
  mendWithin(document.body);
}
