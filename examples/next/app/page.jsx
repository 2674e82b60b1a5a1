import { kit } from "../lib/kit.js";

export const dynamic = "force-dynamic";

export default async function Page() {
  const { data } = await kit.call("count_tickets", {});
  return <p>{`Tickets taken: ${data.taken}`}</p>;
}
