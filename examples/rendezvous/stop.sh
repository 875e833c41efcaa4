#!/bin/sh
# Stops the samples' nodes. Their queues stay.
. "$(dirname "$0")/common.sh"

for node in $producers $subscribers; do
  qdesk node stop "$node" >/dev/null
done
