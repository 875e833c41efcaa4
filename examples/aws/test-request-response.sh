#!/bin/sh
# Starts the responder, sends it a request, prints the reply, and removes both queues.
. "$(dirname "$0")/common.sh"

requests="$prefix-requests"
replies="$prefix-replies"
qdesk queue create "$replies"
sh "$(dirname "$0")/request-response.sh"
trap 'qdesk node stop responder' EXIT

qdesk queue request "$requests" 'Is anyone there?' --reply-to "$replies" --wait 20s -o jsonl

trap - EXIT
qdesk node stop responder
qdesk queue delete "$requests" --yes
qdesk queue delete "$replies" --yes
