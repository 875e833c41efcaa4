#!/bin/sh
# Starts a subscriber for each input exchange.
. "$(dirname "$0")/common.sh"

for node in $subscribers; do
  qdesk node start "$node" >/dev/null
done
qdesk node list --kind input
