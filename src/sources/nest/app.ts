// Reads the marked routes of a Nest app.
import { mistake } from "../../core/declare/mistakes.ts";
import { type Mark, markOf, sendsEvents } from "./decorator.ts";

/** What `NestFactory.create` resolves to, on Express or on Fastify. */
export interface NestApp {
  /** Node's server, which need not listen. */
  getHttpServer(): { emit(event: "request", request: unknown, response: unknown): unknown };
  /** The adapter, whose instance is Express's or Fastify's app. */
  getHttpAdapter(): { getInstance(): { ready?(): unknown } };
  /** Adds a guard to every route. */
  useGlobalGuards(guard: { canActivate(context: unknown): boolean }): unknown;
}

/** Nest has no public way to read these. `@nestjs/swagger` finds controllers through `container` too. */
interface Internals {
  isInitialized: boolean;
  container: { getModules(): Map<string, Record<"controllers" | "providers", Map<unknown, Member>>> };
}

interface Member {
  metatype?: { name: string; prototype?: object } | null;
}

/** Whether this is a Nest app that serves HTTP. */
export function isNestApp(app: NestApp): boolean {
  return typeof app?.getHttpServer === "function" && "container" in app;
}

/** Whether the app's routes and their guards are in place. */
export function hasStarted(app: NestApp): boolean {
  return (app as NestApp & Internals).isInitialized;
}

/** The app's marks by their names. The document alone would not show a marked method that it leaves out. */
export function marksIn(app: NestApp): Map<string, Mark> {
  const members = [...(app as NestApp & Internals).container.getModules().values()]
    .flatMap(({ controllers, providers }) => [...controllers.values(), ...providers.values()]);
  const marks = new Map<string, Mark>();
  for (const type of new Set(members.map(({ metatype }) => metatype))) {
    for (const method of methodsOf(type?.prototype).values()) {
      const mark = markOf(method);
      if (!mark) continue;
      if (marks.has(mark.name)) {
        throw mistake(mark.name, `a second method, in ${type?.name}, has that name; give each its own`);
      }
      if (sendsEvents(method)) {
        throw mistake(
          mark.name,
          "an @Sse route sends a stream of events, and a capability needs a single response",
        );
      }
      marks.set(mark.name, mark);
    }
  }
  return marks;
}

/** A class's methods, with those that it inherits. No getter is run. */
function methodsOf(prototype: object | null | undefined): Map<string, object> {
  if (!prototype) return new Map();
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .map(([name, { value }]): [string, object] => [name, value]);
  return new Map([...methodsOf(Object.getPrototypeOf(prototype)), ...own]);
}
