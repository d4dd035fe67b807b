"""Marks an order as paid, once.

    [route orders]
    source = payments
    types  = checkout.session.completed
    exec   = python3 on_order.py
"""
import json
import os
import sqlite3
import sys

try:
    session = json.load(sys.stdin.buffer)["data"]["object"]
    order, amount = session["id"], session["amount_total"]
except (ValueError, KeyError, TypeError):
    print("the event names no order", file=sys.stderr)
    sys.exit(os.EX_DATAERR)  # 65: a retry would not help

# An uncaught exception exits 1, and the delivery is tried again later.
with sqlite3.connect("paid/orders.db") as shop:
    shop.execute("CREATE TABLE IF NOT EXISTS paid (id TEXT PRIMARY KEY, amount INTEGER)")
    # A handler may run twice: the primary key turns the second away.
    shop.execute("INSERT OR IGNORE INTO paid VALUES (?, ?)", (order, amount))
