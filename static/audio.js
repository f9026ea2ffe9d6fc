// Plays <audio id="recording"> from a turn's <button class="play" data-start="SECONDS">, and marks the turn being heard.
// Inside [data-click-plays], a click anywhere on the turn does the same. Listeners are on the document, so swaps keep them.

(() => {
  // A seek can land a little before the time asked for.
  const SLACK = 0.05;
  const recording = () => document.getElementById("recording");
  const startOf = (button) => Number(button.dataset.start);
  const marked = () => document.querySelector("li.playing .play");

  function mark(button) {
    const before = marked();
    if (before === button) return;
    for (const [one, playing] of [[before, false], [button, true]]) {
      one?.closest("li").classList.toggle("playing", playing);
      one?.setAttribute("aria-pressed", playing);
    }
  }

  function follow(audio) {
    if (audio.paused) return mark(null);
    const begun = [...document.querySelectorAll(".play[data-start]")].filter((one) => startOf(one) <= audio.currentTime + SLACK);
    const latest = Math.max(...begun.map(startOf));
    // Of turns that start together, the one that was clicked keeps the mark.
    const heard = begun.filter((one) => startOf(one) >= latest - SLACK);
    if (!heard.includes(marked())) mark(heard[0] ?? null);
  }

  function fail() {
    mark(null);
    document.getElementById("recording-error")?.removeAttribute("hidden");
  }

  document.addEventListener("click", ({ target }) => {
    const turn = getSelection().isCollapsed ? target.closest("[data-click-plays] li") : null;
    const button = target.closest(".play[data-start]") ?? turn?.querySelector(".play");
    const audio = recording();
    if (!button || !audio) return;
    if (button === marked()) {
      audio.pause();
      return mark(null);
    }
    audio.currentTime = startOf(button);
    mark(button);
    // A pause before the sound starts rejects the promise too.
    audio.play().catch((error) => error.name === "AbortError" || fail());
  });

  // Media events do not bubble, so they are caught on the way down.
  for (const name of ["timeupdate", "play", "pause"]) {
    document.addEventListener(name, ({ target }) => target === recording() && follow(target), true);
  }
  document.addEventListener("error", ({ target }) => target === recording() && fail(), true);
})();
