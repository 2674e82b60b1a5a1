// Stands in for a REST API that you already have. It knows nothing of chat-kit.
// @ts-types="@types/express"
import express, { type Express } from "express";

/** The API's OpenAPI document. */
export const DOCUMENT = {
  openapi: "3.0.3",
  info: { title: "Notes", version: "1.0.0" },
  paths: {
    "/notes": {
      get: { operationId: "listNotes", summary: "List notes", description: "List all notes, oldest first." },
      post: {
        operationId: "addNote",
        summary: "Add a note",
        description: "Keep a new note.",
        requestBody: {
          required: true,
          content: {
            "application/json": {
              schema: {
                required: ["text"],
                properties: { text: { type: "string", description: "What to keep" } },
              },
            },
          },
        },
      },
      delete: { operationId: "deleteAllNotes" },
    },
  },
};

/** The API, which refuses a request that does not have its key. */
export function notesApi(key: string): Express {
  const notes: { id: number; text: string }[] = [];
  return express()
    .use((request, response, next) => request.get("x-api-key") === key ? next() : response.sendStatus(401))
    .get("/notes", (_, response) => response.json(notes))
    .post("/notes", express.json(), (request, response) => {
      notes.push({ id: notes.length + 1, text: request.body.text });
      response.status(201).json(notes.at(-1));
    })
    .delete("/notes", (_, response) => response.json(notes.splice(0)));
}
