/**
 * A kit as a tRPC router: `expense_pay` is `client.expensePay.mutate(args)`.
 *
 * @module
 */

export { toTrpcRouter, type TrpcOptions } from "./router.ts";
export type { TrpcRouter, TrpcStreamEvent } from "./types.ts";
