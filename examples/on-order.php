<?php
// Marks an order as paid, once.
//
//   [route orders]
//   source = payments
//   types  = checkout.session.completed
//   exec   = php on-order.php

// To fail, exit with a status: die("...") prints its text and exits 0, which means "done".
function fail(string $why, int $status = 1): void
{
    fwrite(STDERR, "$why\n");
    exit($status);
}

$event = json_decode(stream_get_contents(STDIN), true);
$order = $event['data']['object']['id'] ?? '';
if (!is_string($order) || !preg_match('/^\w+$/D', $order)) {
    fail('the event names no order', 65); // 65: a retry would not help
}

// A handler may run twice. Writing to a place that the order names is the same the second time;
// in a database, that is an INSERT that a unique key turns away.
if (file_put_contents("paid/$order", $event['data']['object']['amount_total'] ?? 0) === false) {
    fail('cannot record the order'); // any other status: try again later
}
