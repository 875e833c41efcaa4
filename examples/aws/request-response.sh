#!/bin/sh
# Starts the responder, which answers each request with its own body. `qdesk node stop responder` ends it.
. "$(dirname "$0")/common.sh"

qdesk node start responder
