/** The server's JSON answer. Throws an error with a message for the user, and the status if any. */
export async function request(method, address, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(address, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: isJson ? { "Content-Type": "application/json" } : {},
    });
  } catch {
    throw new Error("The server cannot be reached. Check the connection and try again.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const message = answer?.detail ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export function insects(count) {
  return `${count} ${count === 1 ? "insect" : "insects"}`;
}
