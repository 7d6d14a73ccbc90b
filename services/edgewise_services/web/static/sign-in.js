// It stands alone, because the console's other modules need the key too.
const PATIENCE_MS = 15_000;
const form = document.querySelector("form");

async function problemWith(key) {
  const unknown = "This key is not known. Check it, and try again.";
  if (!/^[!-~]+$/.test(key)) return unknown;
  try {
    const response = await fetch("v1/session", {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (!response.ok) return response.status === 401 ? unknown : (await response.json()).error;
    return (await fetch("v1/session")).ok ? "" : "Allow cookies for this site, and try again.";
  } catch {
    return "The server does not answer. Check that it is running.";
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const problem = await problemWith(form.key.value.trim());
  form.querySelector(".problem").textContent = problem;
  if (problem) form.key.select();
  else location.reload();
});
