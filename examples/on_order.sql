-- Marks an order as paid. Its writes commit with the delivery's done mark, so they happen once.
--
--   [route orders]
--   source = payments
--   types  = checkout.session.completed
--   sql    = on_order

CREATE TABLE paid (id text PRIMARY KEY, amount bigint NOT NULL);

CREATE FUNCTION on_order(message hookwell.message) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF message.object IS NULL THEN
        RAISE 'the event names no order'; -- any error rolls back, and is tried again later
    END IF;
    -- "hookwell replay" can still bring an event a second time.
    INSERT INTO paid VALUES (message.object, (message.data #>> '{data,object,amount_total}')::bigint)
        ON CONFLICT DO NOTHING;
END $$;
