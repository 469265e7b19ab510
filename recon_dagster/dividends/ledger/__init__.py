"""Over all deliveries: which leg each row is on, which rows count, and which legs differ."""
