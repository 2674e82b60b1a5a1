export interface User {
  id: string;
  /** Managers see every expense, review others' and pay. */
  manages: boolean;
}

/** The seeded users. In this example a user's id is their token; a real product uses `jwtAuth`. */
export const USERS: User[] = [
  { id: "manager", manages: true },
  { id: "engineer", manages: false },
  { id: "designer", manages: false },
  { id: "director", manages: true },
];
