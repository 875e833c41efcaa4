#!/bin/sh
# Feeds four rows to a sink node, and shows what became of them.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
export QDESK_CONFIG="$here/config.yaml"
export QDESK_CONTEXT=local

qdesk node start readings
trap 'qdesk node stop readings' EXIT
qdesk queue put sample-rows --file "$here/readings.csv"

tries=0
until qdesk node list --kind sink | grep -q 'confirmed=[1-9]'; do
	[ $((tries += 1)) -le 30 ] || { qdesk node status readings; exit 1; }
	sleep 1
done
qdesk node list --kind sink
qdesk queue browse sample-readings
qdesk queue browse sample-bad-rows -o jsonl
