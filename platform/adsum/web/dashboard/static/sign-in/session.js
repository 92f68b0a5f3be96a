// The token of this tab. A new tab takes the one that signed in last.

const KEY = "adsum-token";

export function storedToken() {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** Trade a token, or the key of the printed link, for a token and the cookie that opens files. */
export async function signIn(secret) {
  const response = await fetch("/sign-in", { method: "POST", body: secret });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.text);
  sessionStorage.setItem(KEY, answer.token);
  return answer.token;
}

export function remember(token) {
  localStorage.setItem(KEY, token);
}

export function forget() {
  if (localStorage.getItem(KEY) === storedToken()) localStorage.removeItem(KEY);
  sessionStorage.removeItem(KEY);
}

export async function signOut() {
  forget();
  await fetch("/sign-in", { method: "DELETE" }).catch(() => {});
  location.replace("/sign-in");
}

export function applyTheme(theme = localStorage.getItem("adsum-theme")) {
  if (!theme) return;
  localStorage.setItem("adsum-theme", theme);
  document.documentElement.dataset.theme = theme;
}
