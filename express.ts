/**
 * Serves a kit from Express. One router provides both MCP and the HTTP API.
 *
 * @module
 */

export { createKitApp, type KitApp } from "./src/express/app.ts";
export { type ExpressOptions, type KitRouter, kitRouter } from "./src/express/router.ts";
