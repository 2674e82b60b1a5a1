-- This file runs as one transaction at each start. A real product uses migrations.
-- Servers that start together take turns.
SELECT pg_advisory_xact_lock(hashtext('market tables'));

CREATE TABLE IF NOT EXISTS customers (
  shop text NOT NULL,
  id text NOT NULL,
  position bigint GENERATED ALWAYS AS IDENTITY,
  state text NOT NULL,
  version integer NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now(),
  name text NOT NULL,
  email text NOT NULL,
  PRIMARY KEY (shop, id)
);

CREATE TABLE IF NOT EXISTS products (
  shop text NOT NULL,
  id text NOT NULL,
  position bigint GENERATED ALWAYS AS IDENTITY,
  state text NOT NULL,
  version integer NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now(),
  name text NOT NULL,
  price bigint NOT NULL,
  currency text NOT NULL,
  stock bigint NOT NULL,
  PRIMARY KEY (shop, id)
);

CREATE TABLE IF NOT EXISTS orders (
  shop text NOT NULL,
  id text NOT NULL,
  position bigint GENERATED ALWAYS AS IDENTITY,
  state text NOT NULL,
  version integer NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now(),
  customer_id text NOT NULL,
  lines jsonb NOT NULL,
  total bigint NOT NULL,
  refunded bigint NOT NULL DEFAULT 0,
  currency text NOT NULL,
  pay_by timestamptz NOT NULL,
  PRIMARY KEY (shop, id),
  FOREIGN KEY (shop, customer_id) REFERENCES customers
);

CREATE TABLE IF NOT EXISTS payments (
  shop text NOT NULL,
  id text NOT NULL,
  position bigint GENERATED ALWAYS AS IDENTITY,
  state text NOT NULL,
  version integer NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now(),
  order_id text NOT NULL,
  amount bigint NOT NULL,
  refunded bigint NOT NULL DEFAULT 0,
  currency text NOT NULL,
  request jsonb,
  PRIMARY KEY (shop, id),
  FOREIGN KEY (shop, order_id) REFERENCES orders
);

CREATE TABLE IF NOT EXISTS reports (
  shop text NOT NULL,
  id text NOT NULL,
  position bigint GENERATED ALWAYS AS IDENTITY,
  state text NOT NULL,
  version integer NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now(),
  month text NOT NULL,
  days integer NOT NULL,
  days_done integer NOT NULL DEFAULT 0,
  paid_orders bigint NOT NULL DEFAULT 0,
  paid bigint NOT NULL DEFAULT 0,
  refunded bigint NOT NULL DEFAULT 0,
  currency text NOT NULL,
  PRIMARY KEY (shop, id)
);
