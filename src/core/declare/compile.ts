import type { Schema } from "../../schema/standard-schema.ts";
import { checkFields, RESOURCE_FIELDS } from "./check-fields.ts";
import { timedTransitionsOf, workingOf } from "./check-timed.ts";
import { deriveBulk } from "./derive-bulk.ts";
import { historyDeclaration, waitDeclaration } from "./derive-reads.ts";
import { checkDisplayFields, checkFieldHints } from "./field-hints.ts";
import { CREATE, GET, HISTORY, type Kind, LIST, QUERY, statelessKind, TRANSITION, WAIT } from "./kinds.ts";
import { defineLifecycle, leavesTerminal, type Lifecycle, reachable } from "./lifecycle.ts";
import { checkName, checkStates, mistake } from "./mistakes.ts";
import { type Compiled, type Declared, type Operation, OPERATIONS, type RecordType } from "./operation.ts";
import { prepare, viewOf } from "./prepare.ts";
import { renamesOf } from "./renamed.ts";

type DeclaredTransition = Declared & Required<Pick<Declared, "from">>;

type DeclaredResource = RecordType["hooks"] & {
  name: string;
  states?: readonly string[];
  lifecycle?: Lifecycle;
  view: Schema;
  transitions?: Record<string, DeclaredTransition>;
  queries?: Record<string, Declared>;
  create?: Declared;
  list?: Declared;
};

const RESERVED = ["get", "list", "create"];

/** Checks a resource's declaration, and turns it into operations. */
export function compileResource(declared: DeclaredResource): Compiled & { lifecycle: Lifecycle } {
  const { name, transitions = {}, queries = {}, ui = {} } = declared;
  checkName(name);
  checkFields(name, RESOURCE_FIELDS, declared);
  if (
    declared.idScope !== undefined && declared.idScope !== "global" && typeof declared.idScope !== "function"
  ) {
    throw mistake(name, '`idScope` must be a function, or "global"');
  }
  for (const local of [...Object.keys(transitions), ...Object.keys(queries)]) {
    if (RESERVED.includes(local)) {
      throw mistake(`${name}_${local}`, `"${local}" is reserved; choose another name`);
    }
  }
  const lifecycle = lifecycleOf(declared);
  const view = viewOf(`${name}_get`, declared.view);
  const [{ renamed = {} }, moves] = [declared, Object.keys(transitions)];
  checkFields(name, ["states", "transitions"], renamed);
  const type: RecordType = {
    name,
    hooks: declared,
    lifecycle,
    view,
    offers: [],
    bulks: [],
    timed: [],
    renamedStates: renamesOf(name, "states", renamed.states, lifecycle.definition.states),
    renamedTransitions: renamesOf(name, "transitions", renamed.transitions, moves, [
      ...moves,
      ...Object.keys(queries),
      ...RESERVED,
    ]),
  };
  const operations: Operation[] = [];

  // A history is not the record's view, so `get`'s card could not draw it.
  const uriOf = (local: string, kind?: Kind): string | undefined =>
    Object.hasOwn(ui, local) ? ui[local] : kind === HISTORY ? undefined : ui.get;

  function add(kind: Kind, local: string, capability: Declared, once = false): Operation {
    const full = `${name}_${local}`;
    checkName(full, local);
    if (operations.some((other) => other.local === local)) {
      throw mistake(full, "it is both a transition and a query; rename one");
    }
    const operation = prepare(full, declared.view, uriOf(local, kind), {
      kind,
      local,
      declared: capability,
      type,
      once,
    });
    operations.push(operation);
    return operation;
  }

  function derive(kind: Kind, capability: Declared): Operation {
    if (operations.some(({ local }) => local === kind.name)) {
      throw mistake(
        `${name}_${kind.name}`,
        "the kit adds a read of that name for this resource; rename yours",
      );
    }
    const operation = Object.assign(add(kind, kind.name, capability), { derivedFrom: getOperation });
    type.offers.push(operation);
    return operation;
  }

  const noun = name.replaceAll("_", " ");
  const description = [
    `Read one ${noun} by its id, and learn what may be done with it.`,
    declared.description,
  ];
  const get = { title: `Get ${noun}`, description: description.join(" ").trim(), ...declared.get };
  const getOperation = add(GET, "get", get);
  getOperation.info.states = [...lifecycle.definition.states];
  type.ui = getOperation.info.ui;
  checkDisplayFields(name, declared, view.shape);
  if (declared.list) add(LIST, "list", declared.list);
  if (declared.create) type.create = add(CREATE, "create", declared.create);
  for (const [local, one] of Object.entries(transitions)) {
    const once = checkTransition(`${name}_${local}`, one, lifecycle) || !!one.removes;
    type.offers.push(add(TRANSITION, local, one, once));
  }
  for (const [local, one] of Object.entries(queries)) type.offers.push(add(QUERY, local, one));
  for (const transition of type.offers.filter(({ declared }) => declared.bulk)) {
    // Its result is a list, so it has the list's card unless it names its own.
    const local = `${transition.local}_many`;
    type.bulks.push(deriveBulk(transition, uriOf(Object.hasOwn(ui, local) ? local : "list")));
  }
  operations.push(...type.bulks);

  type.timed = timedTransitionsOf(type);
  const working = workingOf(type);
  if (working) getOperation.info.working = working;
  if (working || declared.live) type.wait = derive(WAIT, waitDeclaration(type, get));
  if (declared.history) derive(HISTORY, historyDeclaration(type, get));
  const summarized = !declared.history && operations.find(({ declared }) => declared.summary);
  if (summarized) {
    throw mistake(summarized.info.name, "its `summary` needs a history to be stored in; set `history: true`");
  }

  const locals = operations.map(({ local }) => local);
  const stray = Object.keys(ui).find((key) => !locals.includes(key));
  if (stray) throw mistake(name, `ui key "${stray}" is not one of ${locals.join(", ")}`);
  checkFieldHints(name, declared.fields, operations);
  return { name, lifecycle, [OPERATIONS]: operations };
}

/** Checks a stateless capability's declaration, and turns it into an operation. */
export function compileCapability(
  declared: Declared & { name: string; view: Schema; ui?: string },
): Compiled {
  const { name, view, ui, group } = declared;
  checkName(name);
  if (group !== undefined) checkName(name, group);
  const operations = [
    prepare(name, view, ui, { kind: statelessKind(!declared.readOnly), local: name, declared }),
  ];
  checkFieldHints(name, declared.fields, operations);
  return { name, [OPERATIONS]: operations };
}

function lifecycleOf({ name, lifecycle, states, transitions = {} }: DeclaredResource): Lifecycle {
  if (lifecycle && !states) return lifecycle;
  if (lifecycle || !states?.length) throw mistake(name, "it needs either `states` or `lifecycle`");
  const moves = Object.entries(transitions).flatMap(([local, { from, to }]) =>
    to === undefined ? [] : {
      name: local,
      from: checkStates(`${name}_${local}`, from, states),
      to: checkStates(`${name}_${local}`, to, states),
    }
  );
  return defineLifecycle({ states, initial: states[0], transitions: moves });
}

/** Checks a transition against the lifecycle, and returns whether it can happen only once. */
function checkTransition(name: string, declared: DeclaredTransition, lifecycle: Lifecycle): boolean {
  const { states, terminal } = lifecycle.definition;
  const starts = checkStates(name, declared.from, states);
  if (declared.to === undefined) return false; // it keeps the state, so it can repeat
  const ends = checkStates(name, declared.to, states);
  for (const from of starts) {
    if (terminal?.includes(from)) throw leavesTerminal(name, from);
    const to = ends.find((end) => !lifecycle.can(from, end));
    if (to) throw mistake(name, `the lifecycle has no move from "${from}" to "${to}"; add it there`);
  }
  const after = reachable(lifecycle, ends);
  return !starts.some((from) => after.has(from));
}
