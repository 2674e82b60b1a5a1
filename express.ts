/**
 * A kit on Express: MCP and the HTTP API from one mount.
 *
 * @module
 */

export { createKitApp, type KitApp } from "./src/express/app.ts";
export { type ExpressOptions, type KitRouter, kitRouter } from "./src/express/router.ts";
