/**
 * Serves a kit from Express. One router provides both MCP and the HTTP API.
 *
 * @module
 */

export { createKitApp, type KitApp } from "./src/surfaces/express/app.ts";
export { type ExpressOptions, type KitRouter, kitRouter } from "./src/surfaces/express/router.ts";
