LISTEN new_orders;
NOTIFY {{new_order=>new_orders}};
