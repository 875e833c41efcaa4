nodes:
  # One producer. produce.sh chooses the subject and the exchange of each message.
  producer: {kind: output, subject: SAMPLE.XML, exchange: BLOBToRVXML, field: DATA}

  # A subscriber for each kind of message, on a subject of its own.
  sub-xml:
    kind: input
    subject: SAMPLE.XML
    exchange: RVXMLToBLOB
    field: DATA
    parse: xml
    to: {queue: sample-xml}
    failure: {queue: sample-failed}
  sub-csv:
    kind: input
    subject: SAMPLE.CSV
    exchange: RVStringToBLOB
    field: DATA
    parse: csv
    to: {queue: sample-csv}
    failure: {queue: sample-failed}
  sub-fixed:
    kind: input
    subject: SAMPLE.FIXED
    exchange: RVBinaryToBLOB
    field: DATA
    to: {queue: sample-fixed}
    failure: {queue: sample-failed}
  sub-rvxml:
    kind: input
    subject: SAMPLE.RVXML.*
    exchange: RVMessageToXML
    to: {queue: sample-rvxml}
    failure: {queue: sample-failed}
