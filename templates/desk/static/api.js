// Talks to the desk. The secret is in this origin's storage, and goes with each request as a header.

export class Refusal extends Error {}

async function request(path, options = {}) {
  const headers = { "X-Gddc-Secret": localStorage.getItem("secret") ?? "" };
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...options, headers });
  } catch {
    throw new Refusal(
      "The desk does not answer. Start `gddc serve` again, and open its link. Your drafts are kept.",
    );
  }
  if (response.ok) return response;
  const fallback = { error: "The desk has failed. Its terminal says why." };
  const { error } = await response.json().catch(() => fallback);
  throw new Refusal(error[0].toUpperCase() + error.slice(1));
}

export const download = (path, values) => request(`${path}?${new URLSearchParams(values)}`);

export const get = async (path, values = {}) => (await download(path, values)).json();

export async function post(path, values) {
  const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
  return (await request(path, { method: "POST", body: JSON.stringify(values, wellFormed) })).json();
}

/** Swaps the code in the address, if it has one, for the secret. */
export async function signIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    localStorage.setItem("secret", (await post("session", { code })).secret);
  } catch (used) {
    await get("news").catch(() => Promise.reject(used)); // this browser may be the one that used it
  }
}
