#!/bin/sh
# Creates a topic, publishes a message, and deletes the topic.
. "$(dirname "$0")/common.sh"

topic="$prefix-news"
qdesk topic create "$topic"
qdesk topic publish "$topic" 'The shop is open'
qdesk topic delete "$topic" --yes
