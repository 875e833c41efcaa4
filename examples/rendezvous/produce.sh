#!/bin/sh
# Sends XML, CSV, a COBOL record made from JSON, and two RvXML messages.
. "$(dirname "$0")/common.sh"

for node in $producers; do
  qdesk node start "$node" >/dev/null
done
send() { qdesk node send -o jsonl "$@"; }
send producer --file "$here/data/order.xml"
send pub-csv --file "$here/data/stock.csv"
send pub-cobol --file "$here/data/part.json"
send producer --file "$here/data/base-types.xml" --subject SAMPLE.RVXML.BASE --exchange XMLToRVMessage
send producer --file "$here/data/array-types.xml" --subject SAMPLE.RVXML.ARRAY --exchange XMLToRVMessage
