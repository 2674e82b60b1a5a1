import { actingAs } from "@afford/chat-kit";
import { kit } from "../lib/kit.js";

export const dynamic = "force-dynamic";

export default async function Page() {
  // The count is public, so the page reads it for a visitor who has not signed in.
  const { data } = await actingAs(kit, "visitor").call("count_tickets", {});
  return <p>{`Tickets taken: ${data.taken}`}</p>;
}
