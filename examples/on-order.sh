#!/bin/sh
# Files the payload of each paid order, once.
#
#   [route orders]
#   source = payments
#   types  = checkout.session.completed
#   exec   = sh on-order.sh
set -eu # any failing command fails the attempt, and it is tried again later

# Facts come from outside: quote them, and check one before it names a file.
case $HOOKWELL_OBJECT in
"" | *[!A-Za-z0-9_]*)
    echo "the event names no order" >&2
    exit 65 # a retry would not help
    ;;
esac

# A handler may run twice, or be cut short: the rename makes the file whole or absent.
cat >"paid/.$HOOKWELL_DELIVERY_ID"
mv "paid/.$HOOKWELL_DELIVERY_ID" "paid/$HOOKWELL_OBJECT"
