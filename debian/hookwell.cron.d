# Hookwell's sweep, as the web server's user, whose spool it reads. It does nothing until
# /etc/hookwell.conf exists.
* * * * * www-data if [ -x /usr/bin/hookwell ] && [ -e /etc/hookwell.conf ]; then /usr/bin/hookwell sweep --config /etc/hookwell.conf --for 55s; fi
