// Signs in from the link, from the stored token or from the form.

import { applyTheme, remember, signIn, storedToken } from "./session.js";

const form = document.querySelector("form");
const problem = form.querySelector("[role=alert]");

function showForm(message) {
  problem.textContent = message ?? "";
  problem.hidden = !message;
  document.querySelector("main").hidden = false;
  form.elements.token.focus();
}

async function enter(secret, page) {
  remember(await signIn(secret));
  if (location.pathname !== "/") location.replace(page ? `/#/page/${page}` : "/");
  else if ((await fetch("/", { method: "HEAD" })).ok) location.reload();
  else showForm("Allow cookies for this address, and sign in again.");
}

function begin() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (link.has("key")) {
    history.replaceState(null, "", location.pathname);
    enter(link.get("key"), link.get("page")).catch((error) => showForm(error.message));
  } else if (location.pathname === "/" && storedToken()) {
    enter(storedToken()).catch(() => showForm());
  } else {
    showForm();
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  enter(form.elements.token.value).catch((error) => showForm(error.message));
});
addEventListener("hashchange", begin);
applyTheme();
begin();
