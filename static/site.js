// Copy and print buttons, forms that ask first, and dropped files. Every page also works without this file.

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) print();
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // The clipboard API needs HTTPS, which a laptop on the local network does not have.
  if (document.execCommand("copy")) button.textContent = button.dataset.copied;
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A file that is dropped anywhere on the page goes to <form data-drop>, and not to the browser, which would open it.
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    const form = document.querySelector("form[data-drop]");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name !== "drop") return;
    form.querySelector("[type=file]").files = event.dataTransfer.files;
    form.requestSubmit();
  });
}

// The place that the address names may be in figures that have only just arrived.
if (location.hash && document.getElementById("later")) {
  document.addEventListener("htmx:afterSettle", () => document.getElementById(location.hash.slice(1))?.scrollIntoView(), { once: true });
}
