// Addresses on the server, with the token of the link that opened the page.

const token = new URLSearchParams(location.search).get("token");

export function address(path, parameters = {}) {
  return `${path}?${new URLSearchParams(token ? { ...parameters, token } : parameters)}`;
}

// A refusal is thrown as an error whose message is fit to show.
export async function ask(path, parameters) {
  const response = await fetch(address(path, parameters)).catch(() => {
    throw new Error("The server does not answer. Is textdet browse still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
