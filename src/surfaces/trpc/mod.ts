/**
 * Turns a kit into a tRPC router, where the capability `expense_pay` is `client.expensePay.mutate(args)`.
 *
 * @module
 */

export { toTrpcRouter, type TrpcOptions } from "./router.ts";
export type { TrpcRouter, TrpcStreamEvent } from "./types.ts";
