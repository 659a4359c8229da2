import { asList, asText, asTree, isJson, parseJson, writeJson } from "./json";
import type { paths } from "./schema";

export const prefix = "/api/v1";

type Method = "get" | "post" | "put" | "delete";
type Calls = { [P in keyof paths as P extends `${typeof prefix}${infer Rest}` ? Rest : never]: paths[P] };
type PathOf<M extends Method> = {
  [P in keyof Calls]: Calls[P][M] extends { responses: unknown } ? P : never;
}[keyof Calls];
type JsonOf<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;

export type Reply<M extends Method, P extends keyof Calls> = Calls[P][M] extends { responses: infer R }
  ? JsonOf<R[keyof R & (200 | 201 | 202 | 204)]>
  : never;

export type QueryOf<M extends Method, P extends keyof Calls> = Calls[P][M] extends { parameters: { query?: infer Q } }
  ? Q
  : never;

type Input<M extends Method, P extends keyof Calls> = {
  path?: Calls[P][M] extends { parameters: { path: infer Names } } ? Names : never;
  query?: QueryOf<M, P>;
  body?: Calls[P][M] extends { requestBody?: infer Body } ? JsonOf<NonNullable<Body>> : never;
} & Pick<Options, "text" | "headers" | "signal">;

interface Options {
  path?: unknown;
  query?: unknown;
  body?: unknown;
  /** A body that goes as it is, in place of JSON. */
  text?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Problem {
  location: string;
  message: string;
}

/** A refusal by the hub or, with status 0, no answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

/** Dispatched on the window when the hub no longer knows the login. */
export const loginLost = "bitween:login-lost";

export async function send(method: Method, template: string, options: Options = {}): Promise<Response> {
  const isJsonBody = options.body !== undefined;
  const response = await fetch(urlOf(template, options), {
    method: method.toUpperCase(),
    headers: { ...(isJsonBody && { "Content-Type": "application/json" }), ...options.headers },
    body: isJsonBody ? writeJson(options.body) : options.text,
    signal: options.signal,
  }).catch(() => {
    throw new ApiError(0, "The hub does not answer. Check that it is running and that you can reach it.");
  });
  if (response.ok) return response;
  if (response.status === 401 && template.startsWith(prefix)) dispatchEvent(new Event(loginLost));
  throw await refusalOf(response);
}

export async function read<T>(response: Response): Promise<T> {
  const text = await response.text();
  return (text ? parseJson(text) : undefined) as T;
}

function urlOf(template: string, { path, query }: Options): string {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(asTree(query))) {
    for (const value of asList(values)) if (value !== "") search.append(name, asText(value));
  }
  const filled = template.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(asText(asTree(path)[name])));
  return search.size ? `${filled}?${search}` : filled;
}

async function refusalOf(response: Response): Promise<ApiError> {
  const text = await response.text();
  // A proxy in front of the hub may answer with a page of its own.
  const problem = asTree(isJson(text) && parseJson(text));
  const problems = asList(problem.errors)
    .map(asTree)
    .map((one) => ({ location: asText(one.location), message: asText(one.message) }));
  return new ApiError(
    response.status,
    asText(problem.detail) || `The hub answered with status ${response.status}.`,
    problems,
  );
}

const caller =
  <M extends Method>(method: M) =>
  async <P extends PathOf<M>>(path: P, input?: Input<M, P>) =>
    read<Reply<M, P>>(await send(method, prefix + path, input));

export const api = { get: caller("get"), post: caller("post"), put: caller("put"), delete: caller("delete") };
