// Two things about clicks that only the browser can see.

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
}
