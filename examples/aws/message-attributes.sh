#!/bin/sh
# Sends a message with typed attributes through a new queue, and deletes the queue.
. "$(dirname "$0")/common.sh"

queue="$prefix-parcels"
qdesk queue create "$queue"
qdesk queue put "$queue" 'Parcel 12' --attr region=eu --attr weight:Number.int=7 --attr seal:Binary=0x00ff
qdesk queue get "$queue" --wait 20s -o jsonl
qdesk queue delete "$queue" --yes
