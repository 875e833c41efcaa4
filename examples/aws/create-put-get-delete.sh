#!/bin/sh
# Creates a queue, puts a message, gets it, and deletes the queue. With the argument fifo, it is a FIFO queue.
. "$(dirname "$0")/common.sh"

queue="$prefix-orders"
if [ "${1:-}" = fifo ]; then
	queue="$queue.fifo"
	qdesk queue create "$queue" --content-dedup
	qdesk queue put "$queue" 'Order 7' --group customer-1
else
	qdesk queue create "$queue"
	qdesk queue put "$queue" 'Order 7'
fi
qdesk queue get "$queue" --wait 20s -o jsonl
qdesk queue delete "$queue" --yes
