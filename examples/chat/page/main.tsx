/** @jsxRuntime automatic */
/** @jsxImportSource react */
/** @jsxImportSourceTypes @types/react */
// @ts-types="@types/react-dom/client"
import { createRoot } from "react-dom/client";
import { Chat } from "./chat.tsx";

const about: { user: string; model: string } = await (await fetch("/api/about")).json();

createRoot(document.getElementById("page")!).render(
  <>
    <header>
      <h1>Expenses chat</h1>
      <p>You are the {about.user}. {about.model}</p>
    </header>
    <Chat />
  </>,
);
