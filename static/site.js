// Copy and print buttons, and forms that ask first. Every page also works without this file.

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

for (const time of document.querySelectorAll("time[datetime]")) {
  const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" };
  time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, parts);
}
