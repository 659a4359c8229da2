import { ApiError } from "../api/client";

/** The hub locates a problem from the top of a file: dataSources[shop].settings.url. */
const resourcePath = /^\w+\[([^\]]*)\](?:\.|: )?/;

export function problemsOf(error: unknown) {
  return error instanceof ApiError
    ? error.problems.map((problem) => ({ ...problem, location: problem.location.replace(resourcePath, "") }))
    : [];
}

/** A problem with another resource keeps its name. */
export function withoutOwnPath(error: unknown, name: string) {
  const shorten = (line: string) => line.replace(resourcePath, (path, of) => (of === name ? "" : path));
  return error instanceof ApiError ? error.message.split("\n").map(shorten).join("\n") : error;
}
