#!/bin/sh
# Sends five messages through one node, overriding its subject and exchange.
. "$(dirname "$0")/common.sh"

qdesk node start producer >/dev/null
send() { qdesk node send producer -o jsonl "$@"; }
send --file "$here/data/order.xml"
send --file "$here/data/stock.csv" --subject SAMPLE.CSV --exchange BLOBToRVString
# A COBOL-style record: PIC X(6), PIC X(12), PIC 9(4) COMP, PIC S9(5)V99 COMP-3.
printf 'P-1042Hex bolt    \000\372\000\001\051\134' | send - --subject SAMPLE.FIXED --exchange BLOBToRVBinary
send --file "$here/data/base-types.xml" --subject SAMPLE.RVXML.BASE --exchange XMLToRVMessage
send --file "$here/data/array-types.xml" --subject SAMPLE.RVXML.ARRAY --exchange XMLToRVMessage
